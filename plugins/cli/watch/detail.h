/* The GPUs in Slurm's accounts of an allocation on one node: "gpu:a100:3(IDX:0,2-3),shard:0". */
#ifndef ROCS_CLI_WATCH_DETAIL_H
#define ROCS_CLI_WATCH_DETAIL_H

#include "util/list.h"

#include <stdint.h>

struct gpu_indices LIST_OF(uint32_t);

/* The whole GPUs that `detail` names, in ascending order and each below DEVICES_MAX. Shards, MPS, GPUs that
 * are not consumed and entries that do not add up are left out. NULL names none. */
struct gpu_indices detail_gpus(struct arena *arena, const char *detail);

#endif
