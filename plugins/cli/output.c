#include "output.h"

#include "util/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Rises only if a field changes its meaning or goes. New fields leave it alone. */
#define JSON_FORMAT_VERSION 1

static bool wants_colour(void)
{
    return isatty(STDOUT_FILENO) && string_empty(getenv("NO_COLOR")) && !string_equal(getenv("TERM"), "dumb");
}

const char *paint(struct arena *arena, enum colour colour, const char *text)
{
    return colour_text(arena, wants_colour() ? colour : COLOUR_NONE, escape_text(arena, text));
}

void print_table(const struct table *table)
{
    fputs(table_render(table, wants_colour()), stdout);
}

void print_warning(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "rocs: %s\n", escape_text(arena, line));
}

void print_json(json_t *report)
{
    json_t *whole = json_pack("{si}", "version", JSON_FORMAT_VERSION);
    json_object_update(whole, report);
    /* ASCII only, because a terminal acts on some characters that JSON would let through. */
    json_dumpf(whole, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
    putchar('\n');
    json_decref(whole);
    json_decref(report);
}

json_t *json_text(struct arena *arena, const char *string)
{
    return string ? json_string(escape_utf8(arena, string)) : json_null();
}

json_t *json_texts(struct arena *arena, const struct strings *strings)
{
    json_t *array = json_array();
    list_each(string, strings)
        json_array_append_new(array, json_text(arena, *string));
    return array;
}

json_t *json_amount(int64_t amount)
{
    return amount < 0 ? json_null() : json_integer(amount);
}

json_t *json_time(int64_t when)
{
    return when > 0 ? json_integer(when) : json_null();
}
