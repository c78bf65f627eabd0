/* What Slurm and the policy allow a trial: QoS, time and GPUs. */
#ifndef ROCS_RULES_LIMITS_H
#define ROCS_RULES_LIMITS_H

#include "rules/rule.h"

/* The longest time limit that the partition, its QoS, the association and `qos` allow. */
int64_t trial_slurm_max_time(const struct trial *trial, const char *qos);

/* The GPUs of `type` that the earlier components of a het job hold under the trial's QoS. */
uint64_t trial_gpus_held(const struct trial *trial, const char *type);

/* How many GPUs of `type` the cap leaves for this request: UINT64_MAX with no cap, or with gpu-cap off. */
uint64_t trial_gpu_room(const struct trial *trial, const char *type);

/* Counts `count` more GPUs for the het job's later components. */
void het_tally_add(struct het_tally *tally, const char *qos, const char *type, uint64_t count);

#endif
