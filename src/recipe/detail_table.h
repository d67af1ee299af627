/* A recipe's [detail]. */
#pragma once

#include "base/transform.h"
#include "recipe/schema.h"

typedef struct detail_view {
    const toml_value *source;
    dvec3 position, target;
    float fov_y_deg, shift[2];
    uint32_t width, height;
} detail_view;

typedef struct detail_table {
    const toml_value *source;
    uint32_t size, padding, page;
    text_list parts, dynamic_nodes;
    detail_view view;
    LIST_OF(uint32_t) sizes; /* keyed by node */
} detail_table;

extern const schema detail_schema;

/* Refuses a map that is too small for the table's padding. `node` is whose map it is, or NULL for any part's. */
bool detail_padding_fits(const detail_table *table, uint32_t size, const char *node, kiln_error *err);
