/* Worlds of boxes, for tests of geometry. */
#pragma once

#include "scene/world.h"
#include "support/testing.h"

enum { SHAPE_PLAIN, SHAPE_GLOWING }; /* the materials of shapes_world() */
enum { ALL_FACES = 63 };

/* The faces whose bits are set, in the order +X, -X, +Y, -Y, +Z, -Z; they share no vertices. */
mesh *box_faces(vec3 low, vec3 high, uint32_t faces, bool inward);

world *shapes_world(void);
/* Returns the part's number. Parts of one object follow each other. `placement` may be NULL. */
uint32_t shapes_add(world *w, uint32_t object, const mesh *geometry, uint32_t material, const transform *placement);
