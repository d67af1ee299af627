/* For world_finish(). */
#pragma once

#include "scene/mesh_set.h"

digest hash_mesh(const mesh *geometry);
/* `mesh_hashes` go with the meshes of the set. */
world_hashes hash_world(const world *w, const mesh_set *meshes, const digest *mesh_hashes);
