/* The one way to report a failure: return -1 (or NULL) and leave a sentence that names the cause. */
#ifndef ROCS_UTIL_ERROR_H
#define ROCS_UTIL_ERROR_H

#include "util/arena.h"

/* `struct error error = {.arena = arena};` The text lives in that arena. */
struct error {
    struct arena *arena;
    const char *text;
};

/* Sets the text, whose arguments may include the previous text. Keeps errno. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* `return error_set(error, ...)`. A macro, so that compilers and analysers see the -1. */
#define error_set(...) (error_format(__VA_ARGS__), error_returned())

static inline int error_returned(void)
{
    return -1;
}

#endif
