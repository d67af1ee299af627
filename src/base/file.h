/* Whole files, folders, and paths that may not leave a folder. */
#pragma once

#include "base/arena.h"

#include <string.h>

typedef struct byte_span {
    const uint8_t *data;
    size_t size;
} byte_span;

static inline bool span_starts_with(byte_span bytes, const char *text) {
    return bytes.size >= strlen(text) && memcmp(bytes.data, text, strlen(text)) == 0;
}

/* Opens a regular file to be read, and returns its descriptor, or -1. */
int file_open(const char *path, size_t *size, kiln_error *err);
/* Fails on the stand-in that a checkout without Git LFS leaves for a file. file_open() and file_read() call it. */
bool refuse_lfs_pointer(byte_span contents, const char *path, kiln_error *err);
/* Reads a regular file of at most `limit` bytes. A zero follows the data, so text can be used as it is. */
bool file_read(arena *memory, const char *path, size_t limit, byte_span *contents, kiln_error *err);
/* Creates or replaces a file; a reader sees the old bytes or the new, never a part. */
bool file_write(const char *path, const void *bytes, size_t size, kiln_error *err);
bool path_exists(const char *path);
/* Such as ".glb", in any letter case. */
bool has_extension(const char *path, const char *extension);

/* With any missing parents. */
bool folder_create(const char *path, kiln_error *err);
/* With all that it holds; symbolic links are removed, not followed. A missing folder is no error. */
bool folder_remove(const char *path, kiln_error *err);

/* `name` alone if it is absolute. These return NULL on failure. */
char *path_join(arena *memory, const char *folder, const char *name, kiln_error *err);
char *path_parent(arena *memory, const char *path, kiln_error *err);
/* Absolute, without symbolic links, "." or ".."; the end of the path need not exist. */
char *path_resolve(arena *memory, const char *path, kiln_error *err);
/* Whether a resolved `path` is the resolved `folder` or lies under it. */
bool path_is_inside(const char *path, const char *folder);
/* The way from the resolved `folder` to the resolved `path`, with ".." where needed. */
char *path_relative(arena *memory, const char *folder, const char *path, kiln_error *err);
/* Joins `name` to `base`. Refuses an absolute name, and one that leads out of `root` by ".." or a symbolic link. */
char *path_confine(arena *memory, const char *root, const char *base, const char *name, kiln_error *err);
