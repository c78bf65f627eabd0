/* "Did you mean": the names that a mistyped one is closest to. */
#ifndef ROCS_UTIL_NEAREST_H
#define ROCS_UTIL_NEAREST_H

#include "util/text.h"

/* At most `most` of `names` that are a plausible slip away from `typed`, the closest first. */
struct strings nearest_names(struct arena *arena, const char *typed, const struct strings *names,
                             size_t most);

/* "; did you mean \"NAME\"?" for the closest name, or else "; choose from A, B, C". */
const char *nearest_hint(struct arena *arena, const char *typed, const struct strings *names);

#endif
