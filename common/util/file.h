/* Reading and replacing whole files. On failure errno says why, and the error's text names the path. */
#ifndef ROCS_UTIL_FILE_H
#define ROCS_UTIL_FILE_H

#include "util/error.h"

#include <sys/types.h>

/* A NUL follows the bytes, which may hold NULs too. */
struct file {
    char *bytes;
    size_t length;
};

/* Reads a regular file of at most `limit` bytes (else EFBIG). A FIFO or a device is refused (EINVAL) without
 * being opened. Returns 0 or -1. */
int file_read(struct arena *arena, const char *path, size_t limit, struct file *file, struct error *error);

/* As file_read, for text as people save it: drops a byte-order mark and turns CRLF into LF. */
int file_read_text(struct arena *arena, const char *path, size_t limit, struct file *file,
                   struct error *error);

/* Replaces `path` in one step, so that a reader or a crash sees the old bytes or the new. Returns 0 or -1. */
int file_replace(const char *path, const char *bytes, size_t length, mode_t mode, struct error *error);

/* The folder that holds `path`: "." if it names none. */
const char *path_folder(struct arena *arena, const char *path);

/* What follows the last slash. */
const char *path_name(const char *path);

/* `path` if it is absolute, else `folder/path`. */
const char *path_join(struct arena *arena, const char *folder, const char *path);

#endif
