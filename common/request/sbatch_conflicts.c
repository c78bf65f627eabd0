/* Options that sbatch does not take together. */
#include "request/sbatch_draft.h"

#include <string.h>

static const struct {
    const char *one, *other;
    unsigned since;
    bool weak_yields; /* a variable gives way to an option, and only two of a kind clash */
} conflicts[] = {
    {"mem", "mem-per-cpu", 0, true},
    {"mem", "mem-per-gpu", 0, true},
    {"mem-per-cpu", "mem-per-gpu", 0, true},
    {"cpus-per-task", "cpus-per-gpu", 2311, true},
    {"core-spec", "thread-spec", 0, true},
    {"exclusive", "oversubscribe", 2302, true},
    {"ntasks-per-gpu", "gpus-per-task", 0, false},
    {"ntasks-per-gpu", "gpus-per-socket", 0, false},
    {"ntasks-per-gpu", "ntasks-per-node", 0, false},
    {"ntasks-per-gpu", "tres-per-task", 0, false},
};

static void refuse_pair(struct sbatch *sbatch, const struct given *one, const struct given *other)
{
    const struct given *later = one->at.line > other->at.line ? one : other;
    bool carried =
        one->origin == FROM_SCRIPT && other->origin == FROM_SCRIPT && one->component != other->component;
    sbatch_refuse(sbatch, later->at.line, "sbatch does not take %s together with %s%s",
                  given_text(sbatch->arena, one), given_text(sbatch->arena, other),
                  carried ? ", and carries the first on to a het job's later components" : "");
}

void draft_settle_conflicts(struct draft *draft)
{
    struct sbatch *sbatch = draft->sbatch;
    for (size_t i = 0; i < COUNT_OF(conflicts); i++) {
        const struct given *one = givens_find(draft->options, conflicts[i].one);
        const struct given *other = givens_find(draft->options, conflicts[i].other);
        if (!one || !other || sbatch->release < conflicts[i].since)
            continue;
        if (one->weak == other->weak || !conflicts[i].weak_yields)
            refuse_pair(sbatch, one, other);
        else if (!string_equal(conflicts[i].one, "exclusive"))
            givens_drop(draft->options, (one->weak ? one : other)->option->name);
    }

    const struct given *gres = givens_find(draft->options, "gres");
    const struct given *per_node = givens_find(draft->options, "gpus-per-node");
    if (sbatch->release >= 2605 && gres && per_node && strstr(gres->value, "gpu"))
        refuse_pair(sbatch, gres, per_node);
}
