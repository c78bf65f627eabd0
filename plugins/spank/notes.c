#include "notes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void note_set(spank_t spank, const char *note, const char *value)
{
    struct arena arena = {0};
    /* The submit plugin sees the job control variables. sbatch and salloc also export them; srun does not. */
    const char *variable = arena_printf(&arena, NOTE_VARIABLE("%s"), note);
    if (value) {
        spank_job_control_setenv(spank, note, value, 1);
        setenv(variable, value, 1);
    } else {
        spank_job_control_unsetenv(spank, note);
        unsetenv(variable);
    }
    arena_release(&arena);
}

const char *note_get(const char *note)
{
    struct arena arena = {0};
    const char *value = getenv(arena_printf(&arena, NOTE_VARIABLE("%s"), note));
    arena_release(&arena);
    return value;
}

void notes_drop(spank_t spank, const char *prefix)
{
    struct arena arena = {0};
    struct strings names = {0};
    for (char **entry = environ; entry && *entry; entry++) {
        if (string_after(*entry, prefix))
            list_push(&arena, &names, arena_strndup(&arena, *entry, strcspn(*entry, "=")));
    }
    list_each(name, &names) {
        const char *note = string_after(*name, NOTE_VARIABLE(""));
        if (note)
            note_set(spank, note, NULL);
        else
            unsetenv(*name);
    }
    arena_release(&arena);
}
