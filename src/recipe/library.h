/* Material libraries: named surfaces that replace a glTF's own. */
#pragma once

#include "kernel/material.h"
#include "recipe/names.h"
#include "recipe/schema.h"

/* Of any radiance or irradiance, so that sums over paths stay finite. */
#define MOST_LIGHT 1e18

typedef struct library_material {
    const char *name;
    const toml_value *source; /* its table, for the place of an error and for its "id" */
    k_material surface;       /* without textures */
    int32_t content_slot;     /* an object's image shows only when this is not negative */
} library_material;

typedef struct material_library {
    const char *path;
    uint32_t count;
    const library_material *materials; /* sorted by name_compare() */
    name_index near_names;
} material_library;

extern const schema library_schema;

/* `path` must outlive the library. These two return NULL on failure. */
const material_library *library_load(arena *memory, const char *path, kiln_error *err);
/* What an emitter's `preset` may name in a recipe without a library. */
const material_library *library_of_presets(arena *memory, kiln_error *err);

/* Fills in `near_names`, once the materials are there. */
bool library_index(material_library *library, arena *memory, kiln_error *err);

/* By its whole name, or NULL. */
const library_material *library_find(const material_library *library, const char *name);
/* For a material of the glTF file `path`: by its name, else by its name before the first dot, else NULL. Fails when
 * an entry nearly matches instead. */
bool library_match(const material_library *library, const char *name, const char *path, const library_material **entry,
                   kiln_error *err);
/* Like library_find(), but a missing name is an error at `where` that suggests the nearest. */
const library_material *library_require(const material_library *library, const char *name, location where,
                                        kiln_error *err);
