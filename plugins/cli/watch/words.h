/* The watch's sentences, which read the same in a job's output, in a mail and in `rocs job`. */
#ifndef ROCS_CLI_WATCH_WORDS_H
#define ROCS_CLI_WATCH_WORDS_H

#include "gpu/record.h"

#define WORDS_CAUSES                                                                                 \
    "Likely causes: a CPU-bound data loader, tensors never moved to the GPU, or more GPUs than the " \
    "program uses."

/* "2026-03-01 14:05:00 UTC", in the local zone. */
const char *words_time(struct arena *arena, int64_t when);

/* "GPU 1 on node3 (/dev/nvidia1) averaged 3% over 1 hour; the minimum is 15%." */
const char *words_warning(struct arena *arena, const char *node, const struct record_gpu *gpu);

/* What will become of the job, going by a warning that stands. */
const char *words_outlook(struct arena *arena, const struct record_event *warning);

/* Why the job was cancelled. */
const char *words_cancellation(struct arena *arena, const char *node, const struct record_gpu *gpu);

#endif
