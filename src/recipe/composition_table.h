/* A recipe's [[file]], [[pose]], [[emitter]] and emitter_layer. Paths are ready to open. */
#pragma once

#include "base/transform.h"
#include "recipe/library.h"

typedef struct file_table {
    const toml_value *source;
    const char *path;
    dvec3 translation;
    const char *keep_prefix; /* or NULL */
} file_table;

typedef struct pose_table {
    const toml_value *source;
    const char *node, *file;
    dvec3 translation, scale;
    double yaw;          /* radians */
    text_list materials; /* library names, keyed by glTF material name */
} pose_table;

typedef struct emitter_table {
    const toml_value *source;
    const char *node; /* NULL for a sphere */
    dvec3 position;
    float radius, intensity;
    vec3 color;
    float_list scales; /* empty, or one per anchor */
    const char *preset;
    k_material surface; /* all of the above, worked out */
} emitter_table;

typedef struct emitter_layer_table {
    const toml_value *source; /* NULL when there is no layer */
    bool direct;
} emitter_layer_table;

/* Each is checked against the recipe that owns it. */
extern const schema file_schema, pose_schema, emitter_schema, emitter_layer_schema;

/* The emitter's scale at one of the recipe's anchors. With a layer, all emitters agree. */
static inline float emitter_scale(const emitter_table *emitter, uint32_t anchor) {
    return emitter->scales.count ? emitter->scales.items[anchor] : 1;
}
