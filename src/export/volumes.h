/* A bake's volumes together, as shaders/probes.glsl takes them. */
#pragma once

#include "export/bake_folder.h"

/* The one that fills the most space, or NULL. */
const kiln_probes *main_volume(const bake_folder *bake);
/* A copy of the bake's list: the finest first, but the main one last. NULL on failure. */
baked *volumes_in_order(const bake_folder *bake, arena *memory, kiln_error *err);
/* The lightmap's anchors, or the main volume's, or else the recipe's, which a run's --anchors may have replaced. */
float_list baked_hours(const bake_folder *bake, const recipe *r);
