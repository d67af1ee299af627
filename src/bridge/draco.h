/* Draco meshes. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/file.h"

typedef struct draco_attribute {
    uint32_t id, components;
    uint32_t component_type; /* glTF's number for it, or 0 when glTF has none */
    uint32_t stride;
    const uint8_t *values; /* one element for each vertex */
} draco_attribute;

typedef struct draco_mesh {
    uint32_t vertex_count, triangle_count, attribute_count;
    const uint32_t *indices;
    const draco_attribute *attributes;
} draco_mesh;

/* Threads may call this at once, each with its own arena. */
bool draco_decode(arena *memory, byte_span bytes, draco_mesh *decoded, kiln_error *err);

#ifdef __cplusplus
}
#endif
