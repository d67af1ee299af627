/* Which of a world's parts get detail maps, under which numbers and at what sizes. */
#pragma once

#include "recipe/detail_table.h"
#include "scene/world.h"

#include <kiln/read/detail.h>

typedef struct detail_input {
    const world_part *placed;
    const k_material *material;
    kiln_detail_part part; /* as yet without a crop or a place */
} detail_input;

typedef struct detail_inputs {
    uint32_t count;
    detail_input *items; /* in order of number */
} detail_inputs;

/* The static parts with active layers that the table asks for. Refuses a name that the scene does not have. */
bool detail_choose_parts(const detail_table *table, const world *scene, const kiln_callbacks *callbacks, arena *memory,
                         detail_inputs *chosen, kiln_error *err);
