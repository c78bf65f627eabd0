/* What differs between Slurm's releases, for the SPANK plugin. Include it in place of slurm/slurm.h. */
#ifndef ROCS_SPANK_COMPAT_H
#define ROCS_SPANK_COMPAT_H

/* From 26.05 the calls name a job by a step id. With this they still take its number. */
#define SLURM_BACKWARD_COMPAT
#include <slurm/slurm.h>

#endif
