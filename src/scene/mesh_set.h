/* The distinct meshes of a world, so that work on a repeated mesh is done once. */
#pragma once

#include "scene/world.h"

typedef struct mesh_set {
    uint32_t count;
    const mesh **meshes; /* in order of first use */
    uint32_t *uses;      /* per mesh */
    uint32_t *of_part;   /* per part: its place in `meshes` */
} mesh_set;

bool mesh_set_of(const world *w, arena *memory, mesh_set *set, kiln_error *err);
