#include "output.h"

#include "util/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Rises only if a field changes its meaning or goes. New fields leave it alone. */
#define JSON_FORMAT_VERSION 1

#define HANGING_INDENT 2
#define PROSE_COLUMNS 80

static bool wants_colour(void)
{
    return isatty(STDOUT_FILENO) && string_empty(getenv("NO_COLOR")) && !string_equal(getenv("TERM"), "dumb");
}

const char *paint(struct arena *arena, enum colour colour, const char *text)
{
    return colour_text(arena, wants_colour() ? colour : COLOUR_NONE, escape_text(arena, text));
}

static size_t terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : SIZE_MAX;
}

static size_t unbroken_length(const char *rest)
{
    bool command =
        string_after(rest, "scontrol ") || string_after(rest, "sstat ") || string_after(rest, "systemctl ");
    return command ? strlen(rest) : strcspn(rest, " ");
}

/* A byte is taken for a column, which can only make a line shorter. */
static const char *fold(struct arena *arena, const char *words, size_t indent, size_t later_indent,
                        size_t columns)
{
    struct text text = {.arena = arena};
    size_t line_start = 0;
    text_addf(&text, "%*s", (int)indent, "");
    for (const char *rest = escape_text(arena, words); *rest;) {
        size_t length = unbroken_length(rest);
        text_add_bytes(&text, rest, length);
        rest += length;
        if (!*rest++)
            break;
        if (text.length - line_start + 1 + unbroken_length(rest) <= columns) {
            text_add(&text, " ");
        } else {
            line_start = text.length + 1;
            text_addf(&text, "\n%*s", (int)later_indent, "");
        }
    }
    text_add(&text, "\n");
    return text_string(&text);
}

const char *fold_sentence(struct arena *arena, size_t indent, const char *sentence)
{
    return fold(arena, sentence, indent, indent + HANGING_INDENT, terminal_columns());
}

void print_paragraphs(struct arena *arena, const char *paragraphs)
{
    size_t columns = terminal_columns() < PROSE_COLUMNS ? terminal_columns() : PROSE_COLUMNS;
    for (const char *start = paragraphs; start;) {
        const char *end = strstr(start, "\n\n");
        struct strings lines =
            strings_split(arena, end ? arena_strndup(arena, start, (size_t)(end - start)) : start, "\n");
        printf("\n%s", fold(arena, strings_join(arena, &lines, " "), 0, 0, columns));
        start = end ? end + 2 : NULL;
    }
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
