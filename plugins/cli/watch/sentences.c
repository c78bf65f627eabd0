#include "watch/sentences.h"

#include "util/duration.h"
#include "util/escape.h"

#include <inttypes.h>
#include <time.h>

/* With the zone, as a mail may be read in another. */
static const char *exact_time(struct arena *arena, int64_t when)
{
    time_t moment = (time_t)when;
    struct tm parts;
    char text[64];
    if (!localtime_r(&moment, &parts) || !strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S %Z", &parts))
        return "an unknown time";
    return arena_strdup(arena, text);
}

static const char *gpu_words(struct arena *arena, const char *node, const struct record_gpu *gpu)
{
    const char *file = gpu->file ? arena_printf(arena, " (%s)", gpu->file) : "";
    return escape_text(arena, arena_printf(arena, "GPU %" PRId64 " on %s%s", gpu->index, node, file));
}

/* Past ten minutes, the seconds are noise. */
static const char *about(struct arena *arena, int64_t seconds)
{
    return duration_words(arena, seconds < 600 ? seconds : seconds - seconds % 60);
}

const char *sentence_warning(struct arena *arena, const char *node, const struct record_gpu *gpu)
{
    const struct record_event *warning = &gpu->warning;
    return arena_printf(arena, "%s averaged %" PRId64 "%% over %s; the minimum is %" PRId64 "%%.",
                        gpu_words(arena, node, gpu), warning->percent, duration_words(arena, warning->window),
                        warning->min_percent);
}

const char *sentence_outlook(struct arena *arena, const struct record_event *warning)
{
    if (!warning->cancel_at)
        return "The job will not be cancelled for this, but others may be waiting for the GPU.";
    return arena_printf(arena, "If that goes on, the job will be cancelled at %s, %s after this warning.",
                        exact_time(arena, warning->cancel_at),
                        about(arena, warning->cancel_at - warning->at));
}

const char *sentence_cancellation(struct arena *arena, const char *node, const struct record_gpu *gpu)
{
    const struct record_event *event = &gpu->cancellation;
    return arena_printf(arena,
                        "rocs watch cancelled the job: %s stayed under %" PRId64 "%% utilisation for %s, and "
                        "averaged %" PRId64 "%% at the end.",
                        gpu_words(arena, node, gpu), event->min_percent, about(arena, event->idle),
                        event->percent);
}
