/* The service's log, on standard error. Every line is escaped. */
#ifndef ROCS_CLI_WATCH_JOURNAL_H
#define ROCS_CLI_WATCH_JOURNAL_H

#include "util/arena.h"

void journal(const char *format, ...) PRINTF_LIKE(1, 2);

/* What can go wrong again and again. */
enum topic {
    TOPIC_POLICY,
    TOPIC_FOLDER,
    TOPIC_MODE, /* no fault, and never NULL: it is logged at the start and at each change */
    TOPIC_PRIVACY,
    TOPIC_CONTROLLER,
    TOPIC_GRES_CONF,
    TOPIC_DRIVER,
    TOPIC_FAULTS,
    TOPIC_COUNT,
};

/* Logs `problem` unless it is the topic's last one. NULL says that all is well, which is logged once too. */
void journal_problem(enum topic topic, const char *problem);

#endif
