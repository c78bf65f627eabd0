/* The plugin's lines to the user: `rocs: [topic] text`, on standard error. */
#ifndef ROCS_SPANK_SAY_H
#define ROCS_SPANK_SAY_H

#include "util/text.h"

#define TOPIC_ENV "env"
#define TOPIC_GPU_CHECK "gpu-check"

/* One write, so that the lines of many tasks do not mix. Control characters are escaped. */
void say(const char *topic, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
