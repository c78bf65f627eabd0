#include "util/list.h"

#include <string.h>

void *list_grow(struct arena *arena, const void *items, size_t *capacity, size_t size)
{
    size_t used = *capacity;
    *capacity = used ? 2 * used : 4;
    void *larger = arena_alloc(arena, *capacity, size);
    if (used)
        memcpy(larger, items, used * size);
    return larger;
}
