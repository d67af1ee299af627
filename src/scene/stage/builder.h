/* What the steps that fill a stage's world share. */
#pragma once

#include "recipe/stage/memo.h"
#include "scene/cast.h"
#include "scene/stage/stage_world.h"

typedef struct stage_builder {
    const stage *stage;
    world *world;
    arena *scratch;
    kiln_error *err;
    cast files; /* also holds the callbacks */
    memo meshes, smoothed, images, materials;
    uint64_t planned_parts;
    uint32_t next_object; /* for text and emitters */
} stage_builder;

/* Counts parts before they are made, so that too many are refused at once. */
bool builder_plan(stage_builder *b, uint64_t parts, location where);
/* Adds a part that wears `surface`, whose textures index the world's. Equal surfaces become one material. */
bool builder_add_part(stage_builder *b, world_part part, const k_material *surface);

bool builder_add_objects(stage_builder *b);
bool builder_add_texts(stage_builder *b);
