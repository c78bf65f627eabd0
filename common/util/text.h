/* Building, comparing and splitting strings. Letter case is ASCII's, whatever the locale. */
#ifndef ROCS_UTIL_TEXT_H
#define ROCS_UTIL_TEXT_H

#include "util/list.h"

#include <stdbool.h>
#include <stdint.h>

/* A string under construction: `struct text text = {.arena = arena};` */
struct text {
    struct arena *arena;
    char *bytes;
    size_t length;
    size_t capacity;
};

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_addf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds `string`, after `separator` unless the text is still empty. */
void text_join(struct text *text, const char *separator, const char *string);

/* The string so far, valid until the next addition; "" when nothing was added. */
const char *text_string(const struct text *text) __attribute__((returns_nonnull));

/* True for NULL and for "". */
static inline bool string_empty(const char *string)
{
    return !string || !*string;
}

/* In these two NULL equals only NULL. */
bool string_equal(const char *a, const char *b);
bool string_equal_nocase(const char *a, const char *b);

/* What follows `prefix` in `string`, or NULL if it does not start so. */
const char *string_after(const char *string, const char *prefix);
const char *string_after_nocase(const char *string, const char *prefix);

bool string_ends_with(const char *string, const char *suffix);

/* Copies in upper case, and without white space at either end. */
char *string_upper(struct arena *arena, const char *string);
char *string_trim(struct arena *arena, const char *string);

/* Reads the decimal digits at `*cursor` and moves it past them. A number that is too large becomes
 * UINT64_MAX. False if there is no digit. */
bool string_take_number(const char **cursor, uint64_t *number);

/* True if all of `string` is a decimal number no larger than `max`. */
bool string_to_number(const char *string, uint64_t max, uint64_t *number);

struct strings LIST_OF(const char *);

/* The parts of `string` between any of the `separators`, without the empty ones. NULL has no parts. */
struct strings strings_split(struct arena *arena, const char *string, const char *separators);

const char *strings_join(struct arena *arena, const struct strings *strings, const char *separator);

bool strings_contain(const struct strings *strings, const char *string);

/* The first item that equals `string` in any letter case, or NULL. */
const char *strings_find_nocase(const struct strings *strings, const char *string);

/* Appends `string`, not a copy of it, unless an equal one is there. */
void strings_add_once(struct arena *arena, struct strings *strings, const char *string);

void strings_sort(struct strings *strings);

#endif
