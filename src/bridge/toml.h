/* A TOML file as a plain tree, in which every value knows where it was written. */
#pragma once

#include "base/arena.h"

typedef enum toml_type { TOML_TABLE, TOML_ARRAY, TOML_TEXT, TOML_INTEGER, TOML_FLOAT, TOML_BOOL, TOML_DATE } toml_type;

typedef struct toml_value {
    toml_type type;
    uint32_t count;           /* of a table's members or an array's elements */
    struct toml_value *items; /* a table's are sorted by name, as strcmp() orders them */
    const char *name;         /* its key in its table; "" in an array and for the root */
    location where;           /* its key is the whole path, such as "volumes[0].min" */
    const char *text;
    int64_t integer; /* 0 or 1 for TOML_BOOL */
    double number;   /* for TOML_INTEGER too */
} toml_value;

/* Returns the root table, or NULL on failure. `file` names the text in errors, and must outlive the tree. */
toml_value *toml_parse(arena *memory, const char *text, size_t size, const char *file, kiln_error *err);
