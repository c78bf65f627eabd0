#include "check/script_file.h"

#include "util/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Four times what slurmctld takes by default. */
#define MAX_SCRIPT_BYTES (16UL * 1024 * 1024)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Not file_read: like sbatch, this takes a pipe, as in `rocs check <(make-job)`. */
static int read_all(const char *path, const char *name, struct text *text, struct error *error)
{
    int input = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    ssize_t length = input < 0 ? -1 : 1;
    for (char bytes[BUFSIZ]; length > 0 && text->length <= MAX_SCRIPT_BYTES;)
        if ((length = TEMP_FAILURE_RETRY(read(input, bytes, sizeof(bytes)))) > 0)
            text_add_bytes(text, bytes, (size_t)length);
    int cause = errno;
    if (path && input >= 0)
        close(input);
    if (length < 0)
        return error_set(error, "cannot read %s: %s", name, strerror(cause));
    if (text->length > MAX_SCRIPT_BYTES)
        return error_set(error, "%s is past the limit of %lu MiB", name, MAX_SCRIPT_BYTES >> 20);
    if (strlen(text_string(text)) == text->length)
        return 0;
    bool wide = string_after(text->bytes, "\xff\xfe") || string_after(text->bytes, "\xfe\xff");
    return error_set(error, "%s %s", name,
                     wide ? "is saved as UTF-16, which sbatch refuses; save it as UTF-8"
                          : "holds a NUL byte, so it is not a script");
}

/* Returns the first line that had one, or 0. */
static unsigned drop_carriage_returns(char *script)
{
    unsigned line = 1;
    unsigned first = 0;
    char *out = script;
    for (const char *c = script; *c; line += *c++ == '\n') {
        if (c[0] != '\r' || c[1] != '\n')
            *out++ = *c;
        else if (!first)
            first = line;
    }
    *out = '\0';
    return first;
}

int script_file_read(struct review *review, const char *path, struct remarks *faults, struct error *error)
{
    struct arena *arena = review->arena;
    if (!path && isatty(STDIN_FILENO))
        return error_set(error, "no script given; usage: rocs check [SBATCH-OPTION...] SCRIPT");
    path = string_equal(path, "-") ? NULL : path;
    review->path = path ? path : "stdin";
    struct text text = {.arena = arena};
    if (read_all(path, review->path, &text, error) < 0)
        return -1;

    const char *unmarked = string_after(text_string(&text), BYTE_ORDER_MARK);
    char *script = arena_strdup(arena, unmarked ? unmarked : text_string(&text));
    unsigned dos_line = drop_carriage_returns(script);
    if (!script[strspn(script, " \t\r\n")])
        return error_set(error, "%s is empty", review->path);
    review->script = script;
    review->cleaned = unmarked || dos_line;

    const char *file = path ? escape_text(arena, escape_shell(arena, path)) : "FILE";
    if (unmarked)
        list_push(
            arena, faults,
            (struct remark){
                1, arena_printf(
                       arena,
                       "sbatch refuses a byte-order mark before #!; remove it with: sed -i '1s/^[^#]*//' %s",
                       file)});
    if (dos_line)
        list_push(arena, faults,
                  (struct remark){
                      dos_line,
                      arena_printf(arena,
                                   "sbatch refuses Windows line ends; remove them with: sed -i 's/\\r$//' %s",
                                   file)});
    if (!string_after(script, "#!"))
        list_push(
            arena, faults,
            (struct remark){1, "sbatch needs #! and an interpreter at the very start, such as #!/bin/bash"});
    return 0;
}
