/* Growing arrays in an arena. A zeroed list is empty. A push may move the items. */
#ifndef ROCS_UTIL_LIST_H
#define ROCS_UTIL_LIST_H

#include "util/arena.h"

/* The body of a list type: `struct findings LIST_OF(struct finding);` */
#define LIST_OF(type)    \
    {                    \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Appends a value, which may be a compound literal. `list` is evaluated more than once. */
#define list_push(arena, list, ...)                                                              \
    do {                                                                                         \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                        \
        if ((list)->count == (list)->capacity)                                                   \
            (list)->items = list_grow(arena, (list)->items, &(list)->capacity, sizeof(pushed_)); \
        (list)->items[(list)->count++] = pushed_;                                                \
    } while (0)

/* Loops with `item` pointing at each item in turn. */
#define list_each(item, list)                                                                             \
    for (__typeof__(*(list)->items) *item = (list)->items; item && item != (list)->items + (list)->count; \
         item++)

/* For list_push: a roomier copy of a full array. */
void *list_grow(struct arena *arena, const void *items, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

#endif
