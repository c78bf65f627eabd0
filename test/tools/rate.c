/* rate COUNT <SCRIPT: submits COUNT compliant jobs, one after another, and prints the microseconds taken. */
#include "client.h"

#include <stdio.h>
#include <time.h>

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    char *script = NULL;
    size_t size = 0;
    if (argc != 2 || getdelim(&script, &size, '\0', stdin) < 0)
        return 2;
    slurm_init(NULL);

    double start = 0;
    /* The first submission loads the client's plugins, and is not timed. */
    for (int i = -1; i < atoi(argv[1]); i++) {
        if (i == 0)
            start = microseconds();
        job_desc_msg_t job = held_job(script);
        job.time_limit = 60;
        /* Every other job has no GPU, which makes the plugin search its script for GPU work. */
        job.tres_per_node = i % 2 ? NULL : GPU "v100:1";
        if (!submit(&job)) {
            slurm_perror("rate");
            return 1;
        }
    }
    printf("%.0f\n", microseconds() - start);
    free(script);
    return 0;
}
