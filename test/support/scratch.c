#include "support/scratch.h"

#include "util/file.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/rocs-test.XXXXXX";
static pid_t owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    if (getpid() == owner)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(struct arena *arena, const char *name)
{
    if (!owner) {
        owner = getpid();
        if (!mkdtemp(folder) || atexit(remove_folder))
            abort();
    }
    return path_join(arena, folder, name);
}

const char *scratch_write(struct arena *arena, const char *name, const char *text)
{
    char *path = arena_strdup(arena, scratch_path(arena, name));
    for (char *slash = path + sizeof(folder); (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0755);
    }
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file))
        abort();
    return path;
}
