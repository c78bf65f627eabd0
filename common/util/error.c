#include "util/error.h"

#include <errno.h>

void error_format(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    error->text = arena_vprintf(error->arena, format, arguments);
    va_end(arguments);
    errno = cause;
}
