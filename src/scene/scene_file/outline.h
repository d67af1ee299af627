/* Filling closed outlines with triangles. */
#pragma once

#include "import/model.h"

enum { MOST_OUTLINE_EDGES = 8192 };

typedef struct outline_edge {
    vec2 from, to;
} outline_edge;

/* Covers what the edges wind around, once, however the contours overlap or cross. The mesh lies in z = 0 and faces
 * +Z; its arrays live in `memory`. */
bool outline_fill(const outline_edge *edges, uint32_t count, arena *memory, mesh *filled, kiln_error *err);
