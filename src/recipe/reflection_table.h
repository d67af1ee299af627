/* A recipe's [[reflection]]. */
#pragma once

#include "recipe/schema.h"

#include <kiln/read/reflections.h>

typedef struct reflection_table {
    const toml_value *source;
    const char *name;  /* NULL when left out */
    const char *label; /* names its folder: the name, or else its number in the recipe */
    kiln_reflection_record record;
    uint32_t resolution;
    float_list anchors;
} reflection_table;

extern const schema reflection_schema;
