/* Keeping a job that may take more or fewer nodes within its caps. */
#ifndef ROCS_RULES_GPU_CAP_H
#define ROCS_RULES_GPU_CAP_H

#include "rules/rule.h"

/* The most nodes that the request may take for the GPUs that it asks for, and for those that come with whole
 * nodes. UINT64_MAX where no limit is needed. */
uint64_t gpu_cap_node_limit(const struct trial *trial);
uint64_t gpu_exclusive_node_limit(const struct trial *trial);

#endif
