#include "evidence.h"

#include "client_option.h"
#include "notes.h"
#include "script/follow.h"
#include "script/reading.h"
#include "site/conf.h"
#include "util/file.h"

/* More than Linux lets a command line be, by default. */
#define COMMAND_LINE_MAX (4UL << 20)

/* SPANK is given neither the script's name nor, this early, srun's command. */
static char *const *client_arguments(struct arena *arena)
{
    struct file line = {0};
    struct error ignored = {.arena = arena};
    if (file_read(arena, "/proc/self/cmdline", COMMAND_LINE_MAX, &line, &ignored) < 0)
        line.length = 0;
    struct LIST_OF(char *) words = {0};
    for (size_t at = 0; at < line.length; at += strlen(line.bytes + at) + 1)
        if (at)
            list_push(arena, &words, line.bytes + at);
    list_push(arena, &words, NULL);
    return words.items;
}

/* sbatch has read the script already. A pipe cannot be read twice, so a script that came by one is NULL. */
static const char *read_script(struct arena *arena, char *const *command)
{
    const char *wrap = client_option(arena, "wrap");
    if (wrap)
        return arena_printf(arena, "#!/bin/sh\n\n\n%s\n", wrap); /* on the line where sbatch puts it */
    struct file file;
    struct error ignored = {.arena = arena};
    const char *path = command ? *command : "/dev/stdin";
    return file_read(arena, path, SCRIPT_MAX_BYTES, &file, &ignored) < 0 ? NULL : file.bytes;
}

/* Only the controller knows which override holds for the job, so any may turn the rules on. */
static bool policy_is_off(struct arena *arena, const struct policy *policy)
{
    bool off = policy_settings(arena, policy, NULL)->mode == POLICY_OFF;
    struct override_views overrides = off ? policy_overrides(arena, policy) : (struct override_views){0};
    list_each(override, &overrides)
        off &= override->settings->mode == POLICY_OFF;
    return off;
}

void evidence_send(spank_t spank, struct arena *arena)
{
    enum client client;
    if (!client_known(&client) || note_get(JOB_NOTE_CPU_ONLY))
        return;
    struct error ignored = {.arena = arena};
    const struct policy *policy =
        policy_read_or_fallback(arena, policy_path(arena, conf_default_path()), &ignored);
    if (policy_is_off(arena, policy))
        return;
    struct submission submission = {0};
    submission_read_words(arena, client, client_arguments(arena), &submission);
    struct script_source source = {.command = submission.command,
                                   .folder = client_option(arena, "chdir"),
                                   .exports = client_option(arena, "export")};
    if (client == CLIENT_BATCH && !(source.script = read_script(arena, source.command)))
        return;
    note_set(spank, JOB_NOTE_EVIDENCE, script_follow(arena, &source, policy_settings(arena, policy, NULL)));
}
