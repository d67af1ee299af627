/* Scratch files that carry their own checksum, so that a crash or a full disk can only lose them, not corrupt them.
 * The checksum binds a file to its name and its folder's name, so that a copy of another is not taken for it. */
#pragma once

#include "base/file.h"

/* Creates any missing folders. */
bool sealed_write(const char *path, const void *bytes, size_t size, kiln_error *err);
/* False for a file that is missing, damaged or written under another name. */
bool sealed_read(arena *memory, const char *path, byte_span *contents);
