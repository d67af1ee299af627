/* What a glTF file holds, as a bake sees it, with the `extras` that its author attached. Link with libkiln. */
#ifndef KILN_MODEL_H
#define KILN_MODEL_H

#include <kiln/common.h>

#define KILN_NO_INDEX UINT32_MAX

/* A JSON value: an `extras` as written, or a part of one. It is NULL where the file has none. */
typedef struct kiln_extras kiln_extras;

/* A name is "" where the file has none. */
typedef struct kiln_model_node {
    const char *name;
    uint32_t parent, mesh; /* each may be KILN_NO_INDEX */
    double world[3][4];    /* acts on column vectors; the last column is the translation */
    bool animated;         /* it, an ancestor or a joint of its skin */
    const kiln_extras *extras;
} kiln_model_node;

typedef struct kiln_model_mesh {
    const char *name;
    uint64_t triangle_count;
    uint32_t primitive_count;
    const uint32_t *materials; /* of each primitive; may be KILN_NO_INDEX */
    const kiln_extras *extras;
} kiln_model_mesh;

typedef struct kiln_model_material {
    const char *name;
    float base_color[3], emission[3], roughness, metalness; /* factors; colours are linear */
    const kiln_extras *extras;
} kiln_model_material;

/* Read-only, so any number of threads may use it. All that it points to lasts until kiln_model_free(). */
typedef struct kiln_model {
    uint32_t node_count, mesh_count, material_count;
    const kiln_model_node *nodes;         /* of the default scene, depth first */
    const kiln_model_mesh *meshes;        /* that those nodes draw */
    const kiln_model_material *materials; /* all, in the file's order */
} kiln_model;

/* Loads and checks a .gltf or .glb. Its buffers and images must lie inside the folder `root`, or inside its own when
 * that is NULL. `callbacks` gets warnings, and may be NULL. On failure, returns NULL and fills `err`. */
KILN_API kiln_model *kiln_model_open(const char *path, const char *root, const kiln_callbacks *callbacks,
                                     kiln_error *err);
KILN_API void kiln_model_free(kiln_model *opened);

/* Each getter reads the member `key` of an object, or `extras` itself when `key` is NULL. For NULL extras, a missing
 * key or a value of another type, it returns NULL or false and writes nothing. */
KILN_API const char *kiln_extra_text(const kiln_extras *extras, const char *key);
KILN_API bool kiln_extra_number(const kiln_extras *extras, const char *key, double *value);
KILN_API bool kiln_extra_bool(const kiln_extras *extras, const char *key, bool *value);
/* An array of exactly `count` numbers. */
KILN_API bool kiln_extra_numbers(const kiln_extras *extras, const char *key, double *values, size_t count);
KILN_API const kiln_extras *kiln_extra_object(const kiln_extras *extras, const char *key);
KILN_API const kiln_extras *kiln_extra_array(const kiln_extras *extras, const char *key);

/* The elements of an array: how many (0 for anything else), and one of them (NULL past the end). */
KILN_API size_t kiln_extra_length(const kiln_extras *array);
KILN_API const kiln_extras *kiln_extra_element(const kiln_extras *array, size_t index);
/* An object's keys in the file's order: the first for a NULL `previous`, and NULL after the last. */
KILN_API const char *kiln_extra_next_key(const kiln_extras *object, const char *previous);

#endif
