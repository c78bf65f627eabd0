/* The first line is a command line and the second the variables; the rest is the script. Whatever is read can
 * be corrected, and a corrected option reads back. */
#include "check/check.h"

#include <stdlib.h>
#include <string.h>

static const char *node_file(struct arena *arena, const char *path, struct error *error)
{
    (void)arena, (void)error;
    return path;
}

static void correct(struct sbatch *sbatch, const char *script, const char *const *environment)
{
    struct arena *arena = sbatch->arena;
    struct amendment changes[] = {{0, {"constraint", NULL}}, {0, {"qos", "a \"b\" #c"}}};
    struct corrections made = corrections_make(arena, sbatch, script, &(struct amendments){changes, 2, 2});
    if (sbatch->refusals.count || sbatch->command_line.count || *environment || !string_after(script, "#!"))
        return;

    struct sbatch again = {.arena = arena, .release = sbatch->release, .read_file = node_file};
    sbatch_read_command(&again, NULL, 0);
    sbatch_read_script(&again, made.script, environment);
    if (!again.refusals.count && !string_equal(again.components.items[0].request.qos, "a \"b\" #c") &&
        !strstr(script, "\\"))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const unsigned releases[] = {2205, 2302, 2311, 2411, 2605};
    struct arena arena = {0};
    char *script = arena_strndup(&arena, (const char *)data, size);
    struct strings words = strings_split(&arena, strsep(&script, "\n"), " ");
    struct strings environment = strings_split(&arena, strsep(&script, "\n"), " ");
    list_push(&arena, &environment, NULL);

    struct sbatch sbatch = {
        .arena = &arena, .release = releases[size % COUNT_OF(releases)], .read_file = node_file};
    sbatch_read_command(&sbatch, words.items, words.count);
    if (script)
        sbatch_read_script(&sbatch, script, environment.items);
    if (script && sbatch.components.count)
        correct(&sbatch, script, environment.items);
    arena_release(&arena);
    return 0;
}
