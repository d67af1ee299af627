/* A recipe's [[prop]]. */
#pragma once

#include "recipe/schema.h"

typedef struct prop_table {
    const toml_value *source;
    const char *name;
    const char *node, *file; /* one is NULL; the file is ready to open */
    uint32_t frames_per_side, atlas_size;
    bool hemisphere;
    float_list anchors;
} prop_table;

extern const schema prop_schema;
