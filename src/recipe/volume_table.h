/* A recipe's [[volumes]]. */
#pragma once

#include "base/vec3.h"
#include "recipe/schema.h"

typedef struct volume_table {
    const toml_value *source;
    const char *name;
    vec3 min, max;    /* with the spacing, as probe_grid_fit() rounded them */
    float spacing;    /* 0 for an adaptive volume */
    uint32_t dims[3]; /* probes along each axis; their product fits 32 bits */
    bool has_box;
    double budget; /* bytes; 0 when it is left out */
    float metre;   /* in the scene's units; the same */
} volume_table;

extern const schema volume_schema;
