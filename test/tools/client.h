/* What the programs that drive slurmctld through its API share. A process for each job would cost ten times
 * more. */
#ifndef ROCS_TEST_TOOLS_CLIENT_H
#define ROCS_TEST_TOOLS_CLIENT_H

#include <errno.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <unistd.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define GPU "gres/gpu:"
#else
#define GPU "gres:gpu:"
#endif

/* Describes a held batch job of this user's, with no GPU and no time limit. */
static job_desc_msg_t held_job(const char *script)
{
    static char *environment[] = {"PATH=/usr/bin:/bin"};
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.name = "test";
    job.script = (char *)script;
    job.environment = environment;
    job.env_size = 1;
    job.work_dir = "/tmp";
    job.user_id = getuid();
    job.group_id = getgid();
    job.priority = 0;
    return job;
}

/* Returns the new job's id, or 0 with Slurm's code in errno. */
static uint32_t submit(job_desc_msg_t *job)
{
    submit_response_msg_t *response = NULL;
    if (slurm_submit_batch_job(job, &response) != SLURM_SUCCESS)
        return 0;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
    uint32_t id = response->step_id.job_id;
#else
    uint32_t id = response->job_id;
#endif
    slurm_free_submit_response_response_msg(response);
    return id;
}

#endif
