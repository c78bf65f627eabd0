/* The watch's section of `rocs job`. The last two functions take a NULL report. */
#ifndef ROCS_CLI_WATCH_REPORT_H
#define ROCS_CLI_WATCH_REPORT_H

#include "util/text.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* What the records in `dir` say about the job's latest run, as a new reference; NULL if there are none. The
 * owner and the time of submission tell it from an earlier job with that id. Adds a sentence to `problems`
 * for each record that cannot be read. */
json_t *watch_report(struct arena *arena, const char *dir, uint32_t job_id, uid_t owner, time_t submitted,
                     struct strings *problems);

/* Prints a blank line and the section. The reason for a cancellation is left to the caller. */
void watch_report_print(FILE *stream, struct arena *arena, const json_t *report);

/* A sentence if the watch cancelled the job, else NULL. */
const char *watch_report_cancellation(struct arena *arena, const json_t *report);

#endif
