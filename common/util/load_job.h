/* slurm_load_job by job id, for the two front ends that may ask the controller. */
#ifndef ROCS_UTIL_LOAD_JOB_H
#define ROCS_UTIL_LOAD_JOB_H

#include <slurm/slurm.h>

static inline int load_job(job_info_msg_t **reply, uint32_t job_id, uint16_t flags)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
    slurm_step_id_t whole_job = {.job_id = job_id, .step_id = NO_VAL, .step_het_comp = NO_VAL};
    return slurm_load_job(reply, whole_job, flags);
#else
    return slurm_load_job(reply, job_id, flags);
#endif
}

#endif
