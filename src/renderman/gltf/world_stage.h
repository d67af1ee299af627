/* A glTF world as a stage. Its camera space is the world relative to its origin. */
#pragma once

#include "renderman/scene/stage.h"
#include "scene/world.h"

typedef struct world_stage_desc {
    const world *scene;
    const uint32_t *targets; /* the parts that are shaded with `shader` */
    uint32_t target_count, uv_set;
    const sl_instance *shader;
    const sl_instance *const *sun; /* a list of one */
    float bias;
} world_stage_desc;

/* The targets are the stage's first primitives, and are hidden from rays; every part follows as rays see it. */
bool world_stage_build(session *run, const world_stage_desc *desc, stage *built, kiln_error *err);

static inline matrix world_to_stage(const world *scene) {
    return matrix_translation(-scene->origin.x, -scene->origin.y, -scene->origin.z);
}
