/* The glTF files of a recipe, each loaded once, and the role that the recipe gives each of their nodes. */
#pragma once

#include "scene/degenerate.h"
#include "scene/material_binding.h"

typedef struct node_role {
    bool hidden;            /* its own mesh is left out */
    bool posed;             /* it and its descendants appear only at its poses */
    uint32_t emitter_group; /* 1 + the emitter that its own mesh is, or 0 */
    uint32_t copies;        /* how many of its poses are placed so far */
} node_role;

typedef struct instanced_file {
    const model *file;
    uint32_t number; /* in world.models */
    const char *real_path;
    const file_table *first_listing; /* NULL for the scene, and for a file that only poses name */
    bool listed;
    uint32_t copies;            /* how many of its listings are placed so far */
    node_role *roles;           /* per node */
    bool *hidden_materials;     /* per material, and last for none */
    const model_node **by_name; /* by name, then depth first, once `is_sorted` */
    bool is_sorted;
    degenerate_memo **memos; /* per group and primitive; made on first use */
    model_bindings bindings;
} instanced_file;

typedef struct posed_node {
    instanced_file *from;
    uint32_t node;
} posed_node;

typedef struct instances {
    material_binder binder; /* also the recipe, the world, and the memory of all that is here */
    const kiln_callbacks *callbacks;
    uint32_t file_count;
    instanced_file **files;
    /* Set by instances_load_recipe(). */
    instanced_file **listed; /* the scene, then each [[file]] */
    posed_node *poses;       /* per [[pose]] */
} instances;

/* Loads a file into the world, unless it is there. `where` is the recipe's mention of it. NULL on failure. */
instanced_file *instances_load(instances *c, const char *path, location where, kiln_error *err);
/* Loads every file that the recipe names, gives the roles, and refuses a name that matches nothing. */
bool instances_load_recipe(instances *c, kiln_error *err);
/* The first node of that name, depth first; `matches` gets their number. Fails with K_NONE when there is none. */
uint32_t instances_require_node(instanced_file *from, const char *name, location where, uint32_t *matches,
                                kiln_error *err);
