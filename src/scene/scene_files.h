/* The glTF files of a recipe, each loaded once for the scene and all of its props, and the role that the recipe gives
 * each of their nodes. */
#pragma once

#include "import/model.h"
#include "recipe/recipe.h"
#include "recipe/scene_file/memo.h"

typedef struct node_role {
    bool hidden;            /* its own mesh is left out */
    bool posed;             /* it and its descendants appear only at its poses */
    uint32_t emitter_group; /* 1 + the emitter that its own mesh is, or 0 */
} node_role;

typedef struct loaded_model {
    model *file;
    uint32_t number; /* in scene_files.files */
    const char *real_path;
    const file_table *first_listing;       /* NULL for the scene, and for a file that only poses name */
    bool listed, in_scene;                 /* a file that only props name is neither */
    node_role *roles;                      /* per node */
    bool *hidden_materials;                /* per material, and last for none */
    name_index node_names, material_names; /* numbered as `roles` and `hidden_materials` are */
} loaded_model;

typedef struct posed_node {
    loaded_model *from;
    uint32_t node;
} posed_node;

/* Set the first two in a zeroed struct. After a failure, it is only fit to be closed. */
typedef struct scene_files {
    const recipe *recipe;
    const kiln_callbacks *callbacks;
    arena memory;
    uint32_t file_count;
    loaded_model **files;
    /* Set by scene_files_load_recipe(). */
    loaded_model **listed; /* the scene, then each [[file]] */
    posed_node *poses;     /* per [[pose]] */
    /* Kept by material_match.h. */
    memo matches;
    uint32_t unmatched_count, noted_count;
    const char **unmatched;
} scene_files;

/* Worlds that were made from the files outlive this. */
void scene_files_close(scene_files *c);

/* Loads a file, unless it is there. `where` is the recipe's mention of it. NULL on failure. */
loaded_model *scene_files_load(scene_files *c, const char *path, location where, kiln_error *err);
/* Loads, once, every file of the recipe's scene, gives the roles, and refuses a name that matches nothing. */
bool scene_files_load_recipe(scene_files *c, kiln_error *err);
/* Loads a prop's file, with what the recipe makes shadow-only hidden in it. */
loaded_model *scene_files_load_prop(scene_files *c, const char *path, location where, kiln_error *err);
/* The first node of that name, depth first; `matches` gets their number. Fails with K_NONE when there is none. */
uint32_t require_node(loaded_model *from, const char *name, location where, uint32_t *matches, kiln_error *err);
