/* Entries of every kind, found by name or id. */
#pragma once

#include "recipe/scene_file/entry_tables.h"

enum { LONGEST_ENTRY_NAME = 1024 };

typedef struct scene_file_entry {
    entry_kind kind;
    const char *name, *id; /* `id` may be NULL */
    const toml_value *source;
    const void *table;                 /* the struct of its kind */
    const scene_file_paths *paths;     /* of the file that holds it */
    const struct prefab_scope *placed; /* NULL for the scene's own */
    uint32_t place;                    /* among those of its kind */
} scene_file_entry;

/* The prefab that an entry came with. Its entries' names and ids begin with these prefixes. */
typedef struct prefab_scope {
    const char *name_prefix, *id_prefix;
    uint32_t object; /* the one that places it */
    uint32_t depth;
    bool hidden;
} prefab_scope;

typedef struct entry_list {
    uint32_t count;
    scene_file_entry *items;
} entry_list;

typedef struct catalog {
    entry_list kinds[ENTRY_KIND_COUNT];
    uint32_t name_count, id_count;
    const scene_file_entry **by_name, **by_id;
} catalog;

/* Reads an entry's table by the schema of its kind, and takes its name and id from it. */
bool entry_read(scene_file_entry *read, arena *memory, kiln_error *err);

/* Appends a copy, and returns it. NULL on failure. */
scene_file_entry *catalog_add(catalog *c, const scene_file_entry *added, arena *memory, kiln_error *err);
/* After the last entry and before the first search. Refuses a repeated id, or a name repeated within a kind. */
bool catalog_index(catalog *c, arena *memory, kiln_error *err);

/* By id, else by name, as written inside `scope` (NULL for the top level). NULL when there is none. */
const scene_file_entry *catalog_find(const catalog *c, entry_kind kind, const prefab_scope *scope,
                                     const char *reference);
/* The same, but a reference to nothing is an error that suggests the nearest name. */
const scene_file_entry *catalog_require(const catalog *c, entry_kind kind, const prefab_scope *scope,
                                        const toml_value *reference, kiln_error *err);
