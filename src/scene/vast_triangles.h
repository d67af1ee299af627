/* Cutting up triangles that are many kilometres wide where they pass the origin. A hit is only as precise as its
 * triangle is small, so a vast ground would otherwise lift rays off the floor of a room, and let them through walls. */
#pragma once

#include "scene/world.h"

typedef struct cut_world {
    world scene; /* borrows from the original, and is never freed */
    /* NULL when nothing is cut. Otherwise by part, NULL or the original's triangle for each of the new ones. */
    const uint32_t **originals;
} cut_world;

bool cut_vast_triangles(const world *w, arena *memory, cut_world *cut, kiln_error *err);

static inline uint32_t original_triangle(const cut_world *cut, uint32_t part, uint32_t triangle) {
    return part != K_NONE && cut->originals[part] ? cut->originals[part][triangle] : triangle;
}
