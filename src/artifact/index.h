/* A bake folder's index, source.json: where its recipe is, which artifacts are current, and what each was made from. */
#pragma once

#include "artifact/kinds.h"

#define INDEX_NAME "source.json"

typedef enum input_part {
    INPUT_GEOMETRY,
    INPUT_MATERIALS,
    INPUT_LIGHTS, /* lamps, and all that glows */
    INPUT_SUN,
    INPUT_SKY,
    INPUT_ANCHORS,
    INPUT_SETTINGS,
    INPUT_MODEL, /* the glTF files as a whole, for an artifact that holds a copy */
    INPUT_PART_COUNT
} input_part;

extern const char *const INPUT_NAMES[INPUT_PART_COUNT];

typedef struct artifact_inputs {
    uint32_t revision;           /* of the way that they were hashed; 0 when they are unknown */
    digest of[INPUT_PART_COUNT]; /* empty for a part that the artifact does not depend on */
} artifact_inputs;

typedef struct index_entry {
    const artifact_kind *kind;
    const char *name;  /* as --only takes it: a volume's name, and otherwise the same as `place` */
    const char *place; /* its folder within the bake's, which is "." */
    digest key;
    artifact_inputs inputs;
    uint32_t samples, anchor_count; /* that replaced the recipe's, or 0 */
    const float *anchors;
    json_t *sun, *sky, *live_light; /* any may be NULL */
} index_entry;

typedef struct index_list {
    uint32_t count;
    index_entry *items;
    json_t *by_name, *by_place;
} index_list;

enum index_schema { INDEX_ABSENT, INDEX_PATHS_ONLY, INDEX_SCHEMA };

typedef struct bake_index {
    arena memory;
    uint32_t schema;
    bool is_foreign;             /* the file is someone else's, so reading it failed */
    const char *recipe, *assets; /* relative to the folder; NULL for a path that JSON cannot hold */
    index_list artifacts;
    index_list unbaked;   /* the recipe names them, and no bake has been asked for them */
    index_list left_over; /* still in the folder, though the recipe no longer names them */
} bake_index;

/* A folder without one is no failure. Close the index whatever the outcome. */
bool index_read(bake_index *index, const char *folder, kiln_error *err);
/* Leaves the file alone when it would not change. */
bool index_write(const bake_index *index, const char *folder, kiln_error *err);
void index_close(bake_index *index);

/* Copies the entry into one of the index's lists. */
bool index_add(bake_index *index, index_list *list, const index_entry *entry, kiln_error *err);
/* NULL when there is none. */
const index_entry *index_named(const index_list *list, const char *name);
const index_entry *index_at(const index_list *list, const char *place);

static inline bool is_place_within(const char *place, const char *outer) {
    return strcmp(outer, ".") == 0 || path_is_inside(place, outer);
}
/* `folder` itself for the place ".". NULL on failure. */
const char *index_path(arena *memory, const char *folder, const char *place, kiln_error *err);
/* Whether the entry's place holds the very artifact that was listed. */
bool index_entry_is_there(const index_entry *entry, const char *folder);

/* A path, as part of a bake folder. */
typedef struct index_location {
    bake_index index;           /* INDEX_ABSENT outside a bake folder; the rest is then NULL */
    const char *folder, *place; /* they last as long as the index */
} index_location;

/* Finds the bake folder that `path` is, or lies in. Close the index whatever the outcome. */
bool index_locate(index_location *found, const char *path, kiln_error *err);
/* Refuses a location that holds a left-over artifact. */
bool index_refuse_left_over(const index_location *at, const char *path, kiln_error *err);
/* The folder of the one volume that is listed for the bake in `path`. NULL on failure. */
const char *index_only_volume(arena *memory, const bake_index *index, const char *path, kiln_error *err);
/* The volume that a path stands for: a bake folder's only one, or else the path itself. NULL on failure. */
const char *index_find_volume(arena *memory, const char *path, kiln_error *err);
