/* The mesh of a sphere emitter. */
#pragma once

#include "import/model.h"

/* Of radius 1 about the origin, in 12 x 24 facets that face outward, with smooth normals. NULL on failure. */
mesh *sphere_mesh(arena *memory, kiln_error *err);
