/* What a rule sees, and what it may say. For the files of this folder. */
#ifndef ROCS_RULES_RULE_H
#define ROCS_RULES_RULE_H

#include "rules/judge.h"

/* One request under one of its partitions and one of its QoS. */
struct trial {
    struct arena *arena;
    const struct cluster *cluster;
    const struct request *request;
    const struct settings *settings;
    const char *qos;                   /* never NULL */
    const struct partition *partition; /* NULL if slurm.conf has no such partition */
    /* The script rules' reading of the script: NULL until one of them makes it, then kept for the decision.
     */
    struct script_reading **reading;

    struct association association;
    struct decision *decision;
    const struct trials *siblings;      /* all trials of the request, this one included */
    const struct placement **placement; /* see trial_placement */
    bool probing; /* only whether a rule objects is wanted, so it must not look for remedies */
};

struct trials LIST_OF(struct trial);

/* What a rule found. The message becomes "PROBLEM. ADVICE". */
struct objection {
    const char *problem; /* what was asked, and the limit; user text escaped; no full stop */
    const char *advice;  /* what to do; if NULL, "Use OPTIONS, or OPTIONS" is made from `remedies` */
    /* Requests that pass the rule, the best first. */
    struct remedies LIST_OF(const struct request *) remedies;
    const struct request *fix; /* what `fix` mode does; NULL if that is impossible */
    const char *done;          /* what the fix did; if NULL, "Using OPTIONS" */
    const char *option;        /* the long name of the sbatch option at fault, or NULL */
    unsigned line;             /* of the script, or 0 */
    uint64_t excess;           /* how far past a limit: an update that does not raise it is let through */
};

/* A rule returns true if it objects, and then has filled the zeroed `objection`. */
#define RULE_FUNCTION(constant, id, function, ...) \
    bool rule_##function(const struct trial *trial, struct objection *objection);
RULE_TABLE(RULE_FUNCTION)

/* A copy of the trial's request to change. */
struct request *trial_copy(const struct trial *trial);

/* Whether the rule rejects or fixes, here. */
bool trial_enforces(const struct trial *trial, enum rule_id rule);

/* Whether `request`, in place of the trial's, would pass the rule. */
bool trial_passes(const struct trial *trial, const struct request *request, enum rule_id rule);

/* Adds `request`, which may be NULL, to the remedies if it passes the rule. Returns it then, else NULL. */
const struct request *trial_offer(const struct trial *trial, struct objection *objection, enum rule_id rule,
                                  const struct request *request);

/* The request under a preemptible QoS that its user, partitions and time limit allow; NULL if none does. */
struct request *trial_as_preemptible(const struct trial *trial);

enum gpu_wish {
    GPUS_UNSAID,
    GPUS_DECLINED,   /* --gpus=0 or --gres=gpu:0, where that reaches the controller */
    GPUS_WHOLE_NODE, /* none asked, but its whole nodes may have some */
    GPUS_ASKED,
};
enum gpu_wish trial_gpu_wish(const struct trial *trial);

/* The request with one GPU on each node, of the first allowed type that fits; NULL if none does. */
const struct request *trial_with_one_gpu(const struct trial *trial);

/* The options that turn the trial's request into `remedy`, for a message: "--gres=gpu:v100:1". */
const char *trial_options_for(const struct trial *trial, const struct request *remedy);

#endif
