/* Choosing the material of a glTF primitive, and adding each such material and its textures to the world once. */
#pragma once

#include "recipe/recipe.h"
#include "scene/world.h"

typedef struct material_binder {
    struct scene_files *files;
    world *world;
    arena *scratch;
    uint32_t file_count;
    struct model_bindings **of_file; /* by loaded_model.number; NULL for a file that the world does not use */
    uint32_t *of_entry; /* per library entry, and last for none: its place in the world without a cut-out */
} material_binder;

struct loaded_model;

/* What the binder knows of one glTF file. */
typedef struct model_bindings {
    const model *file;
    uint32_t number;              /* in world.models */
    struct binding **of_material; /* per material, and last for none */
    uint32_t *textures;           /* per texture: its place in the world */
} model_bindings;

bool binder_open(material_binder *binder, struct scene_files *files, world *w, arena *scratch, kiln_error *err);
/* On a file's first use, this makes it one of the world's models. NULL on failure. */
model_bindings *binder_use_file(material_binder *binder, const struct loaded_model *from, kiln_error *err);

/* The name by which the recipe knows a material of the file, or K_NONE. */
const char *material_name(const recipe *r, const model *file, uint32_t material);
/* The world's material for a material of the file, or K_NONE. `pose` may be NULL. Returns K_NONE on failure. */
uint32_t binder_bind(material_binder *binder, model_bindings *bindings, uint32_t material, const pose_table *pose,
                     kiln_error *err);

/* Gives a library's surface the alpha of the glTF material that it replaces. */
void material_keep_cut_out(k_material *surface, const k_material *own);
/* Turns the surface's textures from the file's into the world's, and adds those that are new. */
bool material_adopt_textures(world *w, model_bindings *bindings, k_material *surface, kiln_error *err);
