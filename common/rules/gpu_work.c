/* gpu-missing, gpu-likely and gpu-unneeded: a request that does not fit the work in its script. */
#include "rules/script.h"

/* Whether nothing in the whole job gives it a GPU, and its user has not said that it needs none. */
static bool left_without_gpu(const struct trial *trial, const struct submission *submission)
{
    if (trial->request->cpu_only || submission_settles_gpus(submission))
        return false;
    /* A het job's first component is judged before the others are seen. By REST, no text tells of them. */
    if (trial->request->heterogeneous && !submission->heterogeneous)
        return false;
    return trial_gpu_wish(trial) == GPUS_UNSAID;
}

static bool lacks_gpu(const struct trial *trial, struct objection *objection, enum gpu_need need,
                      const char *finding)
{
    const struct script_reading *reading = trial_reading(trial);
    if (reading->gpu.need != need || !left_without_gpu(trial, &reading->submission))
        return false;
    if (trial->probing)
        return true;
    const struct request *remedy = trial_with_one_gpu(trial);
    const char *add = "Run it where there is a GPU, with --gres=gpu:1";
    if (remedy) {
        list_push(trial->arena, &objection->remedies, remedy);
        add = arena_printf(trial->arena, "Add %s", trial_as_typed(trial, trial_options_for(trial, remedy)));
    }
    /* Evidence comes from the SPANK plugin, so a client that sent some has its options. */
    const char *decline = trial->request->evidence
                              ? "--rocs-cpu-only"
                              : "--rocs-cpu-only (in REST and scrontab, --gpus=0 or ROCS_CPU_ONLY=1)";
    objection->problem = arena_printf(trial->arena, "no GPU asked, but %s: %s", finding,
                                      trial_quote(trial, &reading->gpu.quote));
    objection->advice = arena_printf(trial->arena, "%s, or if the job needs none, %s", add, decline);
    objection->fix = remedy;
    objection->line = reading->gpu.quote.script_line;
    return true;
}

bool rule_gpu_missing(const struct trial *trial, struct objection *objection)
{
    return lacks_gpu(trial, objection, NEED_CERTAIN, "this is GPU work");
}

bool rule_gpu_likely(const struct trial *trial, struct objection *objection)
{
    return lacks_gpu(trial, objection, NEED_LIKELY, "this may be GPU work");
}

bool rule_gpu_unneeded(const struct trial *trial, struct objection *objection)
{
    const struct script_reading *reading = trial_reading(trial);
    if (reading->gpu.need != NEED_OFF || trial_gpu_wish(trial) != GPUS_ASKED)
        return false;
    objection->problem = arena_printf(trial->arena, "a GPU asked, but the job turns it off: %s",
                                      trial_quote(trial, &reading->gpu.quote));
    objection->advice = "Remove that, or ask for no GPU";
    objection->line = reading->gpu.quote.script_line;
    return true;
}
