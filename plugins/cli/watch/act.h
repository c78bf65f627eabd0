/* Carries out the verdicts on a job: the only code that warns a user or cancels a job. */
#ifndef ROCS_CLI_WATCH_ACT_H
#define ROCS_CLI_WATCH_ACT_H

#include "watch/watched.h"

/* Acts as the job's mode allows, once the controller has confirmed that the samples were all this run's. What
 * fails is logged, and tried again in a later round if the verdict stands. */
void act_on_verdicts(const struct round *round, struct watched *job);

#endif
