#include "say.h"

#include "util/escape.h"

#include <stdio.h>
#include <unistd.h>

void say(const char *topic, const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&arena, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "rocs: [%s] %s\n", topic, escape_text(&arena, text));
    arena_release(&arena);
}
