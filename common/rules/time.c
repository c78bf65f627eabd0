/* time-missing, time-max, time-interactive and time-preemptible. */
#include "rules/decision.h"
#include "rules/limits.h"
#include "util/escape.h"

#include <signal.h>

#define MINUTE 60
#define EXAMPLE_LIMIT (INT64_C(24) * 60 * MINUTE)

static int64_t shorter(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The longest limit that one of the three limiting rules lets this job have. */
static int64_t limit_of(const struct trial *trial, enum rule_id rule)
{
    const struct settings *settings = trial->settings;
    if (rule == RULE_TIME_INTERACTIVE)
        return trial->request->client == CLIENT_BATCH ? DURATION_UNLIMITED : settings->time.interactive;
    if (rule == RULE_TIME_PREEMPTIBLE)
        return settings_preemptible(settings, trial->qos) ? DURATION_UNLIMITED
                                                          : settings->time.preemptible_after;
    return settings->time.max;
}

/* A rule that only warns must not cut a job short. */
static int64_t longest_in_force(const struct trial *trial)
{
    int64_t longest = DURATION_UNLIMITED;
    for (enum rule_id rule = RULE_TIME_MAX; rule <= RULE_TIME_PREEMPTIBLE; rule++)
        if (trial_enforces(trial, rule))
            longest = shorter(longest, limit_of(trial, rule));
    return longest;
}

static struct request *with_limit(const struct trial *trial, int64_t limit)
{
    struct request *request = trial_copy(trial);
    request->time_limit = limit;
    request->time_min = shorter(request->time_min, limit);
    return request;
}

static int64_t longest_for_all(const struct trial *trial)
{
    const struct request *request = trial->request;
    int64_t longest = DURATION_UNLIMITED;
    list_each(sibling, trial->siblings)
        longest =
            shorter(longest, shorter(longest_in_force(sibling), trial_slurm_max_time(sibling, sibling->qos)));
    if (request->deadline) {
        time_t start = request->begin > trial->cluster->now ? request->begin : trial->cluster->now;
        longest = shorter(longest, (request->deadline - start) / MINUTE * MINUTE);
    }
    return longest < MINUTE ? MINUTE : longest;
}

bool rule_time_missing(const struct trial *trial, struct objection *objection)
{
    const struct request *request = trial->request;
    int64_t usual = trial->partition ? trial->partition->default_time : DURATION_UNSET;
    int64_t allowed = longest_in_force(trial);
    if (request->time_limit != DURATION_UNSET || (usual != DURATION_UNSET && usual <= allowed))
        return false;
    /* With no rule to keep to, Slurm's own limit is the longest there is. */
    if (allowed == DURATION_UNLIMITED && trial_mode(trial, RULE_TIME_MISSING) == MODE_FIX)
        return false;

    /* A --time-min that is too long becomes the limit, for the other rules to judge. */
    int64_t longest = longest_for_all(trial);
    if (longest == DURATION_UNLIMITED)
        longest = EXAMPLE_LIMIT;
    struct request *limited = with_limit(trial, request->time_min > longest ? request->time_min : longest);
    /* As Slurm does for a job with a deadline and no limit, so that a wait shortens it and does not end it.
     */
    if (request->deadline && request->time_min == DURATION_UNSET)
        limited->time_min = MINUTE;
    objection->problem = "no time limit was given";
    objection->option = "time";
    objection->fix = limited;
    list_push(trial->arena, &objection->remedies, limited);
    return true;
}

/* Fills in all but the remedies, if the job is longer than `rule` allows. */
static bool too_long(const struct trial *trial, struct objection *objection, enum rule_id rule,
                     const char *limit)
{
    int64_t asked = trial->request->time_limit;
    int64_t allowed = limit_of(trial, rule);
    if (asked <= allowed)
        return false;
    objection->problem =
        arena_printf(trial->arena, "%s asked; %s at most %s", duration_words(trial->arena, asked), limit,
                     duration_words(trial->arena, allowed));
    objection->option = "time";
    objection->excess = (uint64_t)(asked - allowed);
    return true;
}

static const struct request *offer_shorter(const struct trial *trial, struct objection *objection,
                                           enum rule_id rule)
{
    int64_t longest = DURATION_UNLIMITED;
    list_each(sibling, trial->siblings)
        if (trial_mode(sibling, rule) != MODE_OFF)
            longest = shorter(longest,
                              shorter(limit_of(sibling, rule), trial_slurm_max_time(sibling, sibling->qos)));
    const struct request *request = with_limit(trial, longest < MINUTE ? MINUTE : longest);
    list_push(trial->arena, &objection->remedies, request);
    return request;
}

bool rule_time_max(const struct trial *trial, struct objection *objection)
{
    if (!too_long(trial, objection, RULE_TIME_MAX, "a job may run"))
        return false;
    objection->fix = offer_shorter(trial, objection, RULE_TIME_MAX);
    return true;
}

bool rule_time_interactive(const struct trial *trial, struct objection *objection)
{
    if (!too_long(trial, objection, RULE_TIME_INTERACTIVE, "srun and salloc (unlike sbatch) may run"))
        return false;
    objection->fix = offer_shorter(trial, objection, RULE_TIME_INTERACTIVE);
    return true;
}

/* A later update would be judged under one member alone: the plugin cannot note a list that an update sets.
 */
static bool sets_mixed_list(const struct trial *trial, struct objection *objection)
{
    const struct request *before = trial->decision->before;
    if (!before || string_equal_nocase(before->qos, trial->request->qos))
        return false;
    list_each(sibling, trial->siblings) {
        if (!string_equal(sibling->qos, trial->qos) &&
            limit_of(sibling, RULE_TIME_PREEMPTIBLE) > limit_of(trial, RULE_TIME_PREEMPTIBLE)) {
            objection->problem = "an update cannot set a list of QoS whose time limits differ";
            objection->advice = "Name one QoS, or submit the job again with the list";
            objection->excess = UINT64_MAX;
            return true;
        }
    }
    return false;
}

bool rule_time_preemptible(const struct trial *trial, struct objection *objection)
{
    if (sets_mixed_list(trial, objection))
        return true;
    if (trial->request->time_limit <= limit_of(trial, RULE_TIME_PREEMPTIBLE))
        return false;
    too_long(trial, objection, RULE_TIME_PREEMPTIBLE,
             arena_printf(trial->arena, "QoS %s allows", escape_excerpt(trial->arena, trial->qos, 64)));
    struct request *moved = trial->probing ? NULL : trial_as_preemptible(trial);
    if (moved && trial_passes(trial, moved, RULE_TIME_PREEMPTIBLE)) {
        objection->fix = moved;
        /* Only advised: the signal would kill a program that does not expect it. */
        struct request *signalled = arena_new(trial->arena, struct request);
        *signalled = *moved;
        if (!moved->signal && moved->client == CLIENT_BATCH)
            signalled->signal = SIGUSR1;
        list_push(trial->arena, &objection->remedies, signalled);
    }
    offer_shorter(trial, objection, RULE_TIME_PREEMPTIBLE);
    return true;
}
