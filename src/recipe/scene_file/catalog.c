#include "recipe/scene_file/catalog.h"

#include "recipe/names.h"
#include "recipe/nearest.h"

#include <stdio.h>
#include <stdlib.h>

static bool read_id(scene_file_entry *read, kiln_error *err) {
    const toml_value *id = toml_find(read->source, "id");
    bool is_pick = id && id->type == TOML_INTEGER && read->kind == ENTRY_OBJECT;
    if (!id || (is_pick && read->paths->format == 0))
        return true;
    if (id->type != TOML_TEXT || !is_entry_id(id->text))
        return fail_at(err, id->where, "expected 10 characters of 0-9 and a-z, without i, l, o and u%s",
                       is_pick ? "; the number in a plate's id layer is the key \"pick\"" : "");
    read->id = id->text;
    return true;
}

bool entry_read(scene_file_entry *read, arena *memory, kiln_error *err) {
    const entry_type *type = &ENTRY_TYPES[read->kind];
    void *table = arena_alloc(memory, 1, type->layout->size, err);
    if (!table || !read_id(read, err) ||
        !schema_read(type->layout, read->source, table, memory, (void *)read->paths, err))
        return false;
    read->table = table;
    read->name = type->keyed ? read->source->name : toml_find(read->source, "name")->text;
    return true;
}

scene_file_entry *catalog_add(catalog *c, const scene_file_entry *added, arena *memory, kiln_error *err) {
    if (strlen(added->name) > LONGEST_ENTRY_NAME) {
        fail_at(err, added->source->where, "with those of the placements around it, the name has more than %d bytes",
                LONGEST_ENTRY_NAME);
        return NULL;
    }
    entry_list *list = &c->kinds[added->kind];
    scene_file_entry *copy = ARENA_APPEND(memory, list->items, list->count, err);
    if (copy) {
        *copy = *added;
        copy->place = list->count - 1;
    }
    return copy;
}

static int compare_names(const void *a, const void *b) {
    const scene_file_entry *first = *(const scene_file_entry *const *)a, *second = *(const scene_file_entry *const *)b;
    return first->kind != second->kind ? (int)first->kind - (int)second->kind : name_compare(first->name, second->name);
}

static int compare_ids(const void *a, const void *b) {
    return name_compare((*(const scene_file_entry *const *)a)->id, (*(const scene_file_entry *const *)b)->id);
}

static bool sort_unique(const scene_file_entry **entries, uint32_t count, bool by_id, kiln_error *err) {
    int (*compare)(const void *, const void *) = by_id ? compare_ids : compare_names;
    qsort(entries, count, sizeof *entries, compare);
    for (uint32_t i = 1; i < count; i++) {
        if (compare(&entries[i - 1], &entries[i]) != 0)
            continue;
        bool in_order = entries[i - 1]->place <= entries[i]->place;
        const scene_file_entry *first = entries[i - in_order], *second = entries[i - !in_order];
        return fail_at(err, second->source->where, "the %s \"%.128s\" is already used by the %s at %s:%u",
                       by_id ? "id" : "name", by_id ? second->id : second->name, ENTRY_TYPES[first->kind].key,
                       first->source->where.file, first->source->where.line);
    }
    return true;
}

bool catalog_index(catalog *c, arena *memory, kiln_error *err) {
    size_t total = 0;
    for (int kind = 0; kind < ENTRY_KIND_COUNT; kind++)
        total += c->kinds[kind].count;
    c->by_name = ARENA_NEW(memory, const scene_file_entry *, total, err);
    c->by_id = ARENA_NEW(memory, const scene_file_entry *, total, err);
    if (!c->by_name || !c->by_id)
        return false;
    for (const entry_list *list = c->kinds; list < c->kinds + ENTRY_KIND_COUNT; list++)
        for (uint32_t i = 0; i < list->count; i++) {
            c->by_name[c->name_count++] = &list->items[i];
            if (list->items[i].id)
                c->by_id[c->id_count++] = &list->items[i];
        }
    return sort_unique(c->by_name, c->name_count, false, err) && sort_unique(c->by_id, c->id_count, true, err);
}

const scene_file_entry *catalog_find(const catalog *c, entry_kind kind, const prefab_scope *scope,
                                     const char *reference) {
    char full[LONGEST_ENTRY_NAME + 2]; /* one cut short here is longer than any name */
    const scene_file_entry wanted = {.kind = kind, .name = full, .id = full}, *key = &wanted;
    snprintf(full, sizeof full, "%s%s", scope ? scope->id_prefix : "", reference);
    const scene_file_entry *const *found = bsearch(&key, c->by_id, c->id_count, sizeof key, compare_ids);
    if (found && (*found)->kind == kind)
        return *found;
    snprintf(full, sizeof full, "%s%s", scope ? scope->name_prefix : "", reference);
    found = bsearch(&key, c->by_name, c->name_count, sizeof key, compare_names);
    return found ? *found : NULL;
}

const scene_file_entry *catalog_require(const catalog *c, entry_kind kind, const prefab_scope *scope,
                                        const toml_value *reference, kiln_error *err) {
    const scene_file_entry *found = catalog_find(c, kind, scope, reference->text);
    if (found)
        return found;
    nearest_name search = {.wanted = reference->text};
    const entry_list *list = &c->kinds[kind];
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].placed == scope)
            nearest_offer(&search, list->items[i].name + (scope ? strlen(scope->name_prefix) : 0));
    fail_unknown_name(err, reference->where, ENTRY_TYPES[kind].key, &search);
    return NULL;
}
