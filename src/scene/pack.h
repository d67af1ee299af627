/* A world and its light as the kernel's flat arrays. */
#pragma once

#include "base/poller.h"
#include "kernel/scene.h"
#include "scene/world.h"

#define NAME_ARRAY(type, name) ARRAY_##name,
typedef enum array_id { K_ARRAYS(NAME_ARRAY) ARRAY_COUNT } array_id;
#undef NAME_ARRAY

typedef struct triangle_range {
    uint32_t first, count;
    bool filtered; /* some of it belongs to a K_PART_FILTERED part */
} triangle_range;

typedef struct packed_scene {
    arena memory;
    const kiln_callbacks *callbacks; /* may be NULL; polled by all long work on this scene */
    k_scene view;                    /* as the host sees it */
    size_t bytes[ARRAY_COUNT];
    uint32_t revisions[ARRAY_COUNT]; /* rises with each change, so that a device knows what to copy */
    uint32_t vertex_count, instance_count, mesh_count;
    triangle_range plain, filtered; /* in world space: the first from triangle 0, the second straight after it */
    triangle_range *meshes;         /* what the instances place */
} packed_scene;

#define PACKED_SET(packed, name, elements, count)                                                                      \
    ((packed)->view.name = (elements), (packed)->bytes[ARRAY_##name] = (size_t)(count) * sizeof *(packed)->view.name,  \
     (packed)->revisions[ARRAY_##name]++)

/* Into a `packed` that is zeroed but for its callbacks; release its arena afterwards, on failure too. */
bool pack_world(const world *w, packed_scene *packed, kiln_error *err);
/* Replaces the lighting arrays with new ones in `memory`. */
bool pack_lighting(const world *w, const lighting *light, arena *memory, packed_scene *packed, kiln_error *err);

/* The steps of pack_world(), in order. */
bool pack_materials(const world *w, packed_scene *packed, k_part *parts, kiln_error *err);
bool pack_geometry(const world *w, packed_scene *packed, k_part *parts, kiln_error *err);
bool pack_light_tree(const world *w, packed_scene *packed, k_part *parts, kiln_error *err);
