/* What in a bake folder may be shown or shipped: the artifacts that its recipe names, if their inputs have not changed.
 */
#pragma once

#include "bake/jobs.h"
#include "scene/sun_path.h"

/* It points into itself, so it is not copied. */
typedef struct bake_audit {
    index_location at;
    kiln_bake_desc desc;
    bake_run run;         /* its recipe is NULL when there is none to be had */
    kiln_error no_recipe; /* why not */
    bool is_listed;       /* or else no index tells what the path holds */
    uint32_t count;
    const index_entry **entries; /* in order of place */
    bool has_sun;
    sun_path sun;
    json_t *live_light; /* as live_light_json(); NULL when the index has none */
    json_t *sky;        /* as sky_light_json(); the same */
} bake_audit;

/* `path` is a bake folder, or a folder in one. Close the audit whatever the outcome. */
bool audit_open(bake_audit *audit, const char *path, const kiln_callbacks *callbacks, kiln_error *err);
void audit_close(bake_audit *audit);
/* Refuses an entry whose folder does not hold what the index says. */
bool audit_confirm(bake_audit *audit, const index_entry *entry, kiln_error *err);

/* In a folder of version 0.1.0 only the recipe tells which volume is current. Otherwise `path` itself. */
const char *audit_find_volume(arena *memory, const char *path);
