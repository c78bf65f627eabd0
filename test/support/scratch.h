/* Files for tests, in a folder that goes when the program ends. */
#ifndef ROCS_TEST_SCRATCH_H
#define ROCS_TEST_SCRATCH_H

#include "util/arena.h"

/* The path of `name` in the scratch folder. */
const char *scratch_path(struct arena *arena, const char *name);

/* Writes `text` to `name`, making its folders, and returns the path. */
const char *scratch_write(struct arena *arena, const char *name, const char *text);

#endif
