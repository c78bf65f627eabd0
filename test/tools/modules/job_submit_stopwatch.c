/*
 * Times another submit plugin inside slurmctld: with JobSubmitPlugins=stopwatch,NAME,stopwatch, each
 * submission adds the nanoseconds between the two calls to the file that STOPWATCH_FILE names.
 */
#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const char plugin_name[] = "stopwatch";
const char plugin_type[] = "job_submit/stopwatch";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static int results = -1;
static _Thread_local long long started;

int init(void)
{
    const char *path = getenv("STOPWATCH_FILE");
    if (path && results < 0)
        results = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    return results < 0 ? SLURM_ERROR : SLURM_SUCCESS;
}

int fini(void)
{
    return SLURM_SUCCESS;
}

int job_submit(void *job, uint32_t user, char **message)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long long now = time.tv_sec * 1000000000LL + time.tv_nsec;
    if (started)
        dprintf(results, "%lld\n", now - started);
    started = started ? 0 : now;
    return SLURM_SUCCESS;
}

int job_modify(void)
{
    return SLURM_SUCCESS;
}
