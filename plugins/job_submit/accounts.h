/* A user's association and QoS, from slurmctld's own copy of the database: no RPC is made. */
#ifndef ROCS_JOB_SUBMIT_ACCOUNTS_H
#define ROCS_JOB_SUBMIT_ACCOUNTS_H

#include "controller.h"
#include "rules/judge.h"

struct accounts {
    const struct controller *controller;
    uid_t uid;
    const char *user; /* set by a look-up that finds the name; lives in that look-up's arena */
};

/* The judge's view of `accounts`, which must outlive it. */
struct accounting accounts_for_judge(struct accounts *accounts);

#endif
