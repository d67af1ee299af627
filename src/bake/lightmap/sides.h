/* Which side of a double-sided surface gets the lightmap. Nothing in a viewer shows which way such a surface faces, so
 * real models have many that face into a wall or out of the house. */
#pragma once

#include "bake/run.h"
#include "unwrap/layout.h"

/* Metres. No one stands in a space that is tighter. */
static const float CRAMPED = 0.4f;

/* Fills each part's `turned`, for the charts whose front is hidden and whose back is in plain view. */
bool turn_hidden_charts(bake_run *run, const layout *l, const lighting *lit, arena *memory, kiln_error *err);

/* A triangle of a part, with the normal of the side that is lit. */
static inline placed_triangle lit_triangle(const layout_part *part, uint32_t triangle, dvec3 origin) {
    placed_triangle t = place_triangle(&part->placed, triangle, origin);
    t.normal = part->turned && part->turned[triangle] ? v3_neg(t.normal) : t.normal;
    return t;
}
