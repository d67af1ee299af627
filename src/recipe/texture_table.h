/* A recipe's [[texture]]. */
#pragma once

#include "recipe/schema.h"

typedef struct texture_table {
    const toml_value *source;
    const char *name, *node;
    const char *shader; /* a path that is ready to open, or the name of a standard shader */
    bool shader_is_file;
    const toml_value *params;
    uint32_t size[2], padding, uv_set, supersample;
    float bias;
    uint32_t png_is_srgb;
    float_list anchors;
} texture_table;

extern const schema texture_schema;
