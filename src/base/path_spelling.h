/* Paths that work on Windows or macOS, and name nothing here. */
#pragma once

#include <limits.h>
#include <stdbool.h>

typedef bool same_name(const char *a, const char *b);

typedef struct path_spellings {
    int count; /* it stops at 2 */
    char first[PATH_MAX];
} path_spellings;

/* The paths on the disk whose every name is that of `path`, or else is the `same`. */
path_spellings path_find_spellings(const char *path, same_name *same);

typedef struct path_hint {
    char text[400];
} path_hint;

/* Why nothing is at `path`, as "; ..." for the end of a message: a backslash, or letters in the wrong case. Otherwise
 * empty. */
path_hint path_spelling_hint(const char *path);
