/* What differs between Slurm's releases, as far as the command is concerned. */
#ifndef ROCS_CLI_COMPAT_H
#define ROCS_CLI_COMPAT_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#define SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

/* As common/ takes it: 2411. */
#define COMPAT_RELEASE \
    (SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100 + SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER))

/* libslurm exports its reading of slurm.conf, but declares it only in a private header. It is filled by
 * connect_library(). */
extern slurm_conf_t slurm_conf;

#if !SLURM_SINCE(23, 2)
typedef struct xlist list_t;
typedef struct listIterator list_itr_t;
#endif

/* The reports on jobs and nodes. libslurm exports the functions that name states, and declares none. */

char *slurm_job_state_string(uint32_t state);

#if SLURM_SINCE(24, 5)
const char *slurm_job_state_reason_string(enum job_state_reason reason);
#define compat_reason_name slurm_job_state_reason_string
#define compat_recorded_path(record, field) ((record)->field)
#else
const char *slurm_job_reason_string(enum job_state_reason reason);
#define compat_reason_name slurm_job_reason_string
#define compat_recorded_path(record, field) NULL
#endif

#if SLURM_SINCE(25, 11)
#define compat_job_id(info) ((info)->step_id.job_id)
#else
#define compat_job_id(info) ((info)->job_id)
#endif

static inline slurm_step_id_t compat_whole_job(uint32_t job_id)
{
    return (slurm_step_id_t){.job_id = job_id, .step_id = NO_VAL, .step_het_comp = NO_VAL};
}

static inline void compat_node_allocation(const node_info_t *node, uint16_t *cpus, uint64_t *memory_mb)
{
#if SLURM_SINCE(25, 5)
    *cpus = node->alloc_cpus;
    *memory_mb = node->alloc_memory;
#else
    slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED, cpus);
    slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC, NODE_STATE_ALLOCATED,
                              memory_mb);
#endif
}

/* The doctor. */

#if !SLURM_SINCE(26, 5)
#define slurm_free_conf slurm_free_ctl_conf
#endif

static inline const char *compat_preempt_parameters(const slurm_conf_t *conf)
{
#if SLURM_SINCE(23, 2)
    return conf->preempt_params;
#else
    (void)conf;
    return NULL;
#endif
}

/* The watch. */

static inline int compat_notify_job(uint32_t job_id, char *message)
{
#if SLURM_SINCE(26, 5)
    return slurm_notify_job(compat_whole_job(job_id), message);
#else
    return slurm_notify_job(job_id, message);
#endif
}

#endif
