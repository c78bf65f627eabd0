/* A cluster shaped like the lab's, with no daemon, for judging requests that are written as sbatch options.
 */
#ifndef ROCS_TEST_LAB_H
#define ROCS_TEST_LAB_H

#include "rules/judge.h"

#define LAB_NOW 1800000000

/* The lab's slurm.conf: partition mc (the default) has all nodes; old, big and whole have some. */
extern const char lab_conf[];

/* Aborts if `conf` or `policy` is invalid. Users: "spotter" defaults to spot, "guest" has only normal, and
 * any other has both. */
struct cluster lab_cluster(struct arena *arena, const char *conf, const char *policy, unsigned release);

/* What sbatch would send for the space-separated `options`, or false if it would refuse them itself. These
 * words of our own may come first: @srun, @salloc, and @USER. */
bool lab_request(struct arena *arena, unsigned release, const char *options, struct request *request);

/* `options` with these changes made, as a user would make them. */
const char *lab_follow(struct arena *arena, const char *options, const struct option_changes *changes);

/* Judges the request, and returns what is wrong with the verdict, or NULL. A fixed job must pass unchanged
 * when judged again, and the advice in a rejection, followed, must pass that rule. */
const char *lab_find_fault(struct arena *arena, const struct cluster *cluster, const char *options);

#endif
