/* A finished bake, opened: its current artifacts, and the recipe that made it. */
#pragma once

#include "bake/audit.h"

#include <kiln/read.h>

typedef enum baked_kind {
    BAKED_PROBES,
    BAKED_REFLECTION,
    BAKED_PROP,
    BAKED_DETAIL,
    BAKED_PLATE,
    BAKED_LIGHTMAP,
    BAKED_TEXTURE,
    BAKED_KIND_COUNT
} baked_kind;

typedef struct baked {
    const char *folder;
    const char *name; /* the last part of the folder's resolved path */
    union {
        void *any;
        kiln_probes *probes;
        kiln_reflection *reflection;
        kiln_prop *prop;
        kiln_detail *detail;
        kiln_plate *plate;
        kiln_lightmap *lightmap;
        kiln_texture *texture;
    };
} baked;

typedef struct baked_list {
    uint32_t count;
    baked *items; /* in order of path */
} baked_list;

typedef struct bake_folder {
    arena memory;
    const char *path;
    baked_list of[BAKED_KIND_COUNT];
    bake_audit audit;
    /* Set by the functions below. */
    const recipe *source;
    const world *scene;
} bake_folder;

/* Checks and opens the artifacts that a bake lists under `path`, and refuses any that its scene has outdated. Where no
 * index tells, it opens all that it finds. Fails if there is none. Close it whatever the outcome. */
bool bake_folder_open(bake_folder *bake, const char *path, const kiln_callbacks *callbacks, kiln_error *err);
void bake_folder_close(bake_folder *bake);

/* These return what the bake owns, or NULL on failure. The world needs `recipe->scene`. */
const recipe *bake_folder_recipe(bake_folder *bake, kiln_error *err);
const world *bake_folder_world(bake_folder *bake, kiln_error *err);
