/* The path of a file that another file names. */
#pragma once

#include "base/file.h"

/* path_confine(), or path_join() for a NULL `root`. macOS writes an accent as two characters and other systems as one,
 * so a name that is not there stands for the one file whose name differs only in that. */
char *asset_path_in(arena *memory, const char *root, const char *base, const char *name, kiln_error *err);
