#include "script/clue.h"

#include <sys/param.h>

#define KEPT (QUOTE_MAX + 8)

struct clue clue_of_words(struct arena *arena, struct words words)
{
    char quote[KEPT];
    size_t length = 0;
    for (size_t i = 0; i < words.count && length + 1 < KEPT; i++) {
        if (i)
            quote[length++] = ' ';
        size_t taken = MIN(words.items[i].text.length, KEPT - length);
        memcpy(quote + length, words.items[i].text.bytes, taken);
        length += taken;
    }
    return (struct clue){words.items->at, arena_strndup(arena, quote, length)};
}

struct clue clue_of_line(struct arena *arena, struct code code, const char *place)
{
    const char *start = place;
    while (start > code.text.bytes && start[-1] != '\n' && place - start < QUOTE_MAX * 2 / 3)
        start--;
    while (start < place && (*start == ' ' || *start == '\t'))
        start++;
    struct span line = {start, MIN((size_t)(span_end(code.text) - start), (size_t)KEPT)};
    line = span_before(span_before(line, '\n'), '\r');
    return (struct clue){code.at ? code.at : place, arena_strndup(arena, line.bytes, line.length)};
}
