/* What differs between Slurm's releases, as far as the command is concerned. */
#ifndef ROCS_CLI_COMPAT_H
#define ROCS_CLI_COMPAT_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

#define SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

/* libslurm exports its reading of slurm.conf, but declares it only in a private header. It is filled by
 * connect_library(). */
extern slurm_conf_t slurm_conf;

#if !SLURM_SINCE(23, 2)
typedef struct xlist list_t;
typedef struct listIterator list_itr_t;
#endif

/* The reports on jobs and nodes. */

/* (end of reports) */

/* The doctor. */

/* (end of the doctor) */

/* The watch. */

#endif
