#include "step_gres.h"

#include "request/options.h"
#include "util/file.h"

#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND_LINE_MAX_BYTES (4 * 1024 * 1024UL)
#define HET_GROUPS_MAX 128

/* `tres` marks the forms "cpu=2,gres/gpu:v100=1" and "gpu:v100:1"; the others read "v100:1". */
static const struct {
    const char *variable;
    const char *option;
    bool tres;
} sources[] = {
    {"SLURM_GPUS", "gpus", false},
    {"SLURM_GPUS_PER_NODE", "gpus-per-node", false},
    {"SLURM_GPUS_PER_SOCKET", "gpus-per-socket", false},
    {"SLURM_GPUS_PER_TASK", "gpus-per-task", false},
    {"SLURM_TRES_PER_TASK", "tres-per-task", true},
    {"SLURM_GRES", "gres", true},
};

struct usage {
    struct strings types;
    bool untyped;
};

/* Where the name "gpu" ends in a TRES item, or NULL if the item is not a GPU. */
static const char *after_gpu(const char *item)
{
    static const char *const prefixes[] = {"gpu", "gres:gpu", "gres/gpu"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *rest = string_after(item, prefixes[i]);
        if (rest && strchr(":=", *rest))
            return rest;
    }
    return NULL;
}

static const char *strip_item(struct arena *arena, const char *item, bool tres, struct usage *usage)
{
    const char *rest = tres ? after_gpu(item) : item;
    if (!rest)
        return item;
    const char *type = rest + (tres && *rest == ':');
    size_t length = strcspn(type, ":=");
    size_t digits = strspn(type, "0123456789");
    bool is_count = !type[length] && digits &&
                    (digits == length || (digits + 1 == length && strchr("kKmM", type[digits])));
    if (!length || is_count) {
        usage->untyped = true;
        return item;
    }
    strings_add_once(arena, &usage->types, arena_strndup(arena, type, length));
    if (tres)
        return arena_printf(arena, "%.*s%s", (int)(rest - item), item, type + length);
    return type[length] ? type + length + 1 : "1";
}

/* Adds what `list` asks for to `usage`, and returns the list without its types. */
static const char *strip_list(struct arena *arena, const char *list, bool tres, struct usage *usage)
{
    struct strings items = strings_split(arena, list, ",");
    list_each(item, &items)
        *item = strip_item(arena, *item, tres, usage);
    return strings_join(arena, &items, ",");
}

static struct usage command_line_usage(struct arena *arena)
{
    struct usage usage = {0};
    struct strings words = {0};
    struct file file;
    if (file_read(arena, "/proc/self/cmdline", COMMAND_LINE_MAX_BYTES, &file,
                  &(struct error){.arena = arena}) < 0)
        return usage;
    for (const char *word = file.bytes; word < file.bytes + file.length; word += strlen(word) + 1)
        list_push(arena, &words, word);
    struct option_scan scan = {.client = CLIENT_SRUN,
                               .release = 100 * SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) +
                                          SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER),
                               .words = words.items,
                               .count = words.count,
                               .next = 1};
    for (struct option_use use; words.count && option_next(&scan, &use);) {
        for (size_t i = 0; use.option && i < COUNT_OF(sources); i++) {
            if (string_equal(use.option->name, sources[i].option))
                strip_list(arena, use.value, sources[i].tres, &usage);
        }
    }
    return usage;
}

/* The one type of GPU that the job, or its het component, asked for in the end; else NULL. */
static const char *only_type(struct arena *arena, uint32_t group)
{
    uint64_t id = 0;
    job_info_msg_t *jobs = NULL;
    const char *text = getenv("SLURM_JOB_ID");
    if (!text || !string_to_number(text, UINT32_MAX, &id) ||
        slurm_load_job(&jobs, (uint32_t)id, SHOW_ALL) != SLURM_SUCCESS)
        return NULL;
    struct usage usage = {0};
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];
        const char *lists[] = {job->tres_per_job, job->tres_per_node, job->tres_per_socket,
                               job->tres_per_task};
        for (size_t scope = 0; scope < COUNT_OF(lists) && (!job->het_job_id || job->het_job_offset == group);
             scope++)
            strip_list(arena, lists[scope], true, &usage);
    }
    slurm_free_job_info_msg(jobs);
    return usage.types.count == 1 && !usage.untyped ? usage.types.items[0] : NULL;
}

static void mend_group(struct arena *arena, uint32_t group, const char *suffix)
{
    struct usage usage = {0};
    const char *names[COUNT_OF(sources)];
    const char *stripped[COUNT_OF(sources)];
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        names[i] = arena_printf(arena, "%s%s", sources[i].variable, suffix);
        stripped[i] = strip_list(arena, getenv(names[i]), sources[i].tres, &usage);
    }
    if (!usage.types.count)
        return;
    struct usage typed = command_line_usage(arena);
    const char *type = typed.types.count ? NULL : only_type(arena, group);
    if (!type ||
        (!usage.untyped && !typed.untyped && usage.types.count == 1 && strings_contain(&usage.types, type)))
        return;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (*stripped[i])
            setenv(names[i], stripped[i], 1);
    }
}

void step_gres_mend(void)
{
    struct arena arena = {0};
    uint64_t groups = 0;
    const char *size = getenv("SLURM_HET_SIZE");
    if (size && !string_to_number(size, HET_GROUPS_MAX, &groups))
        groups = 0;
    mend_group(&arena, 0, "");
    for (uint32_t group = 0; group < groups; group++)
        mend_group(&arena, group, arena_printf(&arena, "_HET_GROUP_%u", group));
    arena_release(&arena);
}
