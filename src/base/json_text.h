/* JSON as text. json_dumps() drops part of a key, and still succeeds, if its buffer fails to grow there (Jansson 2.14).
 */
#pragma once

#include "base/arena.h"

#include <jansson.h>

/* `flags` are those of json_dumps(). NULL on failure. */
char *json_text(arena *memory, const json_t *value, size_t flags, kiln_error *err);
