#include "util/nearest.h"

#include "util/escape.h"

#include <string.h>

#define LONGEST_NAME 128
#define FAR SIZE_MAX

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn `a` into `b`, where swapping two neighbours is one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    size_t height = strlen(a);
    size_t width = strlen(b);
    for (size_t j = 0; j <= width; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= height; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= width; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

static size_t slip(struct arena *arena, const char *typed, const char *name)
{
    size_t length = strlen(typed);
    if (length > LONGEST_NAME || strlen(name) > LONGEST_NAME)
        return FAR;
    typed = string_upper(arena, typed);
    name = string_upper(arena, name);
    size_t distance = edit_distance(typed, name);
    bool part = smaller(length, strlen(name)) >= 3 && (strstr(name, typed) || strstr(typed, name));
    return part || distance <= (length + 2) / 3 ? distance : FAR;
}

struct strings nearest_names(struct arena *arena, const char *typed, const struct strings *names, size_t most)
{
    size_t *distances = arena_alloc(arena, names->count, sizeof(*distances));
    for (size_t i = 0; i < names->count; i++)
        distances[i] = slip(arena, typed, names->items[i]);

    struct strings nearest = {0};
    while (names->count && nearest.count < most) {
        size_t best = 0;
        for (size_t i = 1; i < names->count; i++)
            if (distances[i] < distances[best])
                best = i;
        if (distances[best] == FAR)
            break;
        distances[best] = FAR;
        strings_add_once(arena, &nearest, names->items[best]);
    }
    return nearest;
}

const char *nearest_hint(struct arena *arena, const char *typed, const struct strings *names)
{
    struct strings nearest = nearest_names(arena, typed, names, 1);
    if (nearest.count)
        return arena_printf(arena, "; did you mean \"%s\"?", escape_text(arena, nearest.items[0]));
    if (!names->count)
        return "";
    return arena_printf(arena, "; choose from %s", escape_text(arena, strings_join(arena, names, ", ")));
}
