/* A placement's [object.set]: values that replace those of its prefab's entries. */
#pragma once

#include "recipe/scene_file/catalog.h"

typedef struct override {
    const char *key; /* "<entry>.<key path>", or "<placement>/<that>" for a prefab inside this one */
    const toml_value *value;
} override;

/* Later ones win. */
typedef struct override_list {
    uint32_t count;
    override *items;
} override_list;

/* Appends the members of a `set` table, which may be NULL. */
bool overrides_add_table(override_list *list, const toml_value *set, arena *memory, kiln_error *err);
bool overrides_add(override_list *list, override added, arena *memory, kiln_error *err);

typedef struct overridden {
    entry_list kinds[ENTRY_KIND_COUNT]; /* the prefab's entries, changed and checked anew */
    override_list *passed_on;           /* per object, for the prefab that it places; NULL when there are none */
} overridden;

bool overrides_apply(const catalog *prefab, const override_list *list, arena *memory, overridden *result,
                     kiln_error *err);
