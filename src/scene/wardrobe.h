/* Choosing what a glTF primitive wears, and adding each such material and its textures to the world once. */
#pragma once

#include "recipe/recipe.h"
#include "scene/world.h"

typedef struct wardrobe {
    const recipe *recipe;
    world *world;
    arena *scratch;
    uint32_t *of_entry; /* per library entry, and last for none: its place in the world without a cut-out */
} wardrobe;

/* What the wardrobe knows of one glTF file. */
typedef struct model_wardrobe {
    const model *file;
    struct outfit **outfits; /* per material, and last for none */
    uint32_t *textures;      /* per texture: its place in the world */
} model_wardrobe;

bool wardrobe_open(wardrobe *store, const recipe *r, world *w, arena *scratch, kiln_error *err);
bool wardrobe_add_model(const wardrobe *store, const model *file, model_wardrobe *clothes, kiln_error *err);

/* The name by which the recipe knows a material of the file, or K_NONE. */
const char *wardrobe_name(const wardrobe *store, const model *file, uint32_t material);
/* The world's material for a material of the file, or K_NONE. `pose` may be NULL. Returns K_NONE on failure. */
uint32_t wardrobe_dress(wardrobe *store, model_wardrobe *clothes, uint32_t material, const pose_table *pose,
                        kiln_error *err);

/* Gives a library's surface the alpha of the glTF material that it replaces. */
void wardrobe_keep_cut_out(k_material *surface, const k_material *own);
/* Turns the surface's textures from the file's into the world's, and adds those that are new. */
bool wardrobe_adopt_textures(world *w, model_wardrobe *clothes, k_material *surface, kiln_error *err);
