/* Finding equal keys, and the edges that triangles share. */
#pragma once

#include "base/arena.h"

typedef struct welding {
    uint32_t count;   /* of distinct keys */
    uint32_t *number; /* per key: distinct keys are numbered in order of first use */
    uint32_t *first;  /* per number: the first key that has it */
} welding;

/* Keys are `words` 32-bit words each, compared by their bits. */
bool weld(const void *keys, uint32_t count, uint32_t words, arena *memory, welding *out, kiln_error *err);

/* Corner 3t + k belongs to triangle t, and names the edge that runs from it to the next corner. */
static inline uint32_t next_corner(uint32_t corner) { return corner % 3 == 2 ? corner - 2 : corner + 1; }
static inline uint32_t previous_corner(uint32_t corner) { return corner % 3 == 0 ? corner + 2 : corner - 1; }

/* How well two opposite edges suit each other; a negative score keeps them apart. */
typedef float edge_score(const void *context, uint32_t corner, uint32_t other);

/* For each corner, the corner whose edge joins the same two vertices the other way, or K_NONE. Where more than two
 * triangles meet, the best score wins; `score` may be NULL. Returns NULL on failure. */
uint32_t *find_twins(const uint32_t *corner_vertices, uint32_t corner_count, edge_score *score, const void *context,
                     arena *memory, kiln_error *err);
