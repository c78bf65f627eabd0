/* Reading a batch script, and what sbatch holds against the file itself. */
#ifndef ROCS_CLI_CHECK_SCRIPT_FILE_H
#define ROCS_CLI_CHECK_SCRIPT_FILE_H

#include "check/check.h"

/* Sets review->path, script and cleaned from `path`, or with NULL or "-" from standard input. Adds to
 * `faults` what makes sbatch refuse a file that can still be judged. Returns 0 or -1. */
int script_file_read(struct review *review, const char *path, struct remarks *faults, struct error *error);

#endif
