/* Reading a TOML file, and finding things in its tree. */
#pragma once

#include "bridge/toml.h"

enum { TOML_MOST_BYTES = 16 << 20 };

/* Returns the root table, with all members sorted by name_compare(), or NULL on failure. `path` must outlive it. */
toml_value *toml_load(arena *memory, const char *path, kiln_error *err);

/* The member called `key`. NULL when there is none, or when `table` is NULL: so it also tells if a key was given. */
const toml_value *toml_find(const toml_value *table, const char *key);
/* Where `key` was written, or where its table was when it is left out. */
location toml_where(const toml_value *table, const char *key);
