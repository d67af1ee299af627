/* Scratch files that carry their own checksum, so that a crash or a full disk can only lose them, not corrupt them. */
#pragma once

#include "base/file.h"

/* Creates any missing folders. */
bool sealed_write(const char *path, const void *bytes, size_t size, kiln_error *err);
/* False for a file that is missing or damaged. */
bool sealed_read(arena *memory, const char *path, byte_span *contents);
