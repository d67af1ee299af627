/* Which parts of the world receive a lightmap. */
#pragma once

#include "recipe/lightmap_table.h"
#include "unwrap/layout.h"

typedef struct receivers {
    uint32_t count;
    layout_part *parts;
} receivers;

bool find_receivers(const world *w, const lightmap_table *table, arena *memory, receivers *out, kiln_error *err);

/* Fills each part's `own_uvs`. */
bool read_own_uvs(const receivers *r, arena *memory, kiln_error *err);
