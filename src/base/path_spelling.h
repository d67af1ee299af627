/* Paths that work on Windows or macOS, and name nothing here. */
#pragma once

#include <stdbool.h>

typedef struct path_hint {
    char text[400];
} path_hint;

/* Why nothing is at `path`, as "; ..." for the end of a message: a backslash, or letters in the wrong case. Otherwise
 * empty. */
path_hint path_spelling_hint(const char *path);
