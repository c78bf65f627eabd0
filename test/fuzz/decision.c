/* The whole decision. The lines of the input are: sbatch options; the options after an update; a raw
 * TresPerJob, as REST would pass it; and the script. A fix must be final, and every message safe for a
 * terminal. */
#include "support/lab.h"
#include "util/escape.h"

#include <stdlib.h>
#include <string.h>

static void check(struct arena *arena, const struct verdict *verdict)
{
    list_each(finding, &verdict->findings)
        if (!string_equal(finding->message, escape_text(arena, finding->message)))
            abort();
}

static void judge(struct arena *arena, const struct cluster *cluster, char *text)
{
    const char *options = strsep(&text, "\n");
    const char *updated = strsep(&text, "\n");
    const char *raw = strsep(&text, "\n");
    struct request before;
    struct request after;
    if (!lab_request(arena, cluster->release, options, &before))
        return;
    if (!string_empty(raw))
        before.tres[PER_JOB] = raw;
    if (text && before.client == CLIENT_BATCH)
        before.script = text;
    struct verdict verdict = judge_submission(arena, cluster, &before, &(struct het_tally){0});
    check(arena, &verdict);
    if (!verdict.rejected && judge_submission(arena, cluster, &verdict.job, NULL).rejected)
        abort();
    if (lab_request(arena, cluster->release, updated, &after)) {
        verdict = judge_update(arena, cluster, &before, &after);
        check(arena, &verdict);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char fixing[] =
        "{\"rules\": {\"gpu-type\": \"fix\", \"gpu-cap\": \"fix\", \"gpu-missing\": \"fix\", "
        "\"time-max\": \"fix\", \"time-preemptible\": \"fix\"}}";
    static struct arena lasting;
    static struct cluster clusters[2];
    if (!clusters[0].policy) {
        clusters[0] = lab_cluster(&lasting, lab_conf, "{}", 2205);
        clusters[1] = lab_cluster(&lasting, lab_conf, fixing, 2411);
    }
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(clusters); i++)
        judge(&arena, &clusters[i], arena_strndup(&arena, (const char *)data, size));
    arena_release(&arena);
    return 0;
}
