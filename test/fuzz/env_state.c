/* Any conda-meta/state is refused with a cause, or gives variables that a process can hold. */
#include "env/configured.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *text = arena_strndup(&arena, (const char *)data, size);
    struct error error = {.arena = &arena};
    struct vars vars = {.arena = &arena};
    if (configured_parse(text, size, "env_vars", &vars, &error) < 0 && string_empty(error.text))
        abort();
    list_each(entry, &vars.entries)
        if (**entry == '=' || !strchr(*entry, '=') || strlen(*entry) > VAR_MAX_BYTES)
            abort();
    arena_release(&arena);
    return 0;
}
