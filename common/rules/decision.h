/* One call of the judge: what its trials share, and how a rule is run over them. */
#ifndef ROCS_RULES_DECISION_H
#define ROCS_RULES_DECISION_H

#include "rules/rule.h"

/* The most combinations of partition, QoS and reservation that one request may name. */
#define MOST_TRIALS 256

/* A host list, as a number of nodes of each kind. */
struct host_count {
    const char *list;
    const uint32_t *by_kind;
    uint32_t total;
    bool has_unknown; /* names that slurm.conf lacks, which `total` includes */
    const char *too_large;
};

struct decision {
    struct arena *arena;
    const struct cluster *cluster;
    const struct het_tally *tally; /* or NULL */
    const struct request *before;  /* the job before an update, or NULL */
    bool enforcing;                /* false if the policy only audits this job */
    struct script_reading *reading;
    struct host_counts LIST_OF(struct host_count) host_counts; /* each list is expanded once */
    size_t probes_made;
};

/* The request under each of its partitions, QoS and reservations; none if there are more than MOST_TRIALS. */
const struct trials *decision_trials(struct decision *decision, const struct request *request, bool probing);

/* The trials of a request that is being considered as a remedy. The work of one decision is bounded, so
 * there are none once very many have been made. */
const struct trials *decision_probe(struct decision *decision, const struct request *request);

/* The mode in which `rule` acts in this trial, with the policy's own mode taken into account. */
enum rule_mode trial_mode(const struct trial *trial, enum rule_id rule);

struct outcome {
    enum rule_mode mode; /* MODE_OFF if the request passes */
    struct objection objection;
};

/* Runs one rule over all trials, and returns the sternest objection. */
struct outcome trials_run(const struct trials *trials, enum rule_id rule);

#endif
