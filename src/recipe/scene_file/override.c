#include "recipe/scene_file/override.h"

#include "recipe/names.h"
#include "recipe/nearest.h"
#include "recipe/scene_file/memo.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST_KEY_PATH = 32 };

typedef struct patcher {
    const catalog *prefab;
    overridden *result;
    memo *owned; /* from the items that it has copied to the end of their room */
    arena *memory;
    kiln_error *err;
} patcher;

bool overrides_add(override_list *list, override added, arena *memory, kiln_error *err) {
    override *slot = ARENA_APPEND(memory, list->items, list->count, err);
    if (slot)
        *slot = added;
    return slot != NULL;
}

bool overrides_add_table(override_list *list, const toml_value *set, arena *memory, kiln_error *err) {
    for (uint32_t i = 0; set && i < set->count; i++)
        if (!overrides_add(list, (override){set->items[i].name, &set->items[i]}, memory, err))
            return false;
    return true;
}

/* Whether `path` is `key`, or goes on from it after a dot. */
static bool leads_into(const char *path, const char *key) {
    size_t length = strlen(key);
    return strncmp(path, key, length) == 0 && (path[length] == 0 || path[length] == '.');
}

/* Gives a table or array items of its own, with room for one more. They are copied again only when they are full. */
static bool own_items(const patcher *p, toml_value *parent) {
    const void **end = memo_at(p->owned, &parent->items, sizeof parent->items, p->err);
    if (!end || (*end && parent->items + parent->count < (const toml_value *)*end))
        return end != NULL;
    size_t capacity = *end ? 2 * (size_t)parent->count : parent->count + 1;
    toml_value *items = ARENA_NEW(p->memory, toml_value, capacity, p->err);
    if (!items || !(end = memo_at(p->owned, &items, sizeof items, p->err)))
        return false;
    if (parent->count)
        memcpy(items, parent->items, parent->count * sizeof *items);
    parent->items = items;
    *end = items + capacity;
    return true;
}

/* The member that `path` leads into, added if need be. A member's name may hold dots, as a node's does; `length` gets
 * its bytes in `path`. */
static toml_value *own_member(const patcher *p, toml_value *table, const char *path, size_t *length, location where) {
    char *name = own_items(p, table) ? arena_text(p->memory, path, p->err) : NULL;
    if (!name)
        return NULL;
    const toml_value *found = toml_find(table, name);
    for (char *dot; !found && (dot = strrchr(name, '.')); found = toml_find(table, name))
        *dot = 0;
    *length = strlen(name);
    if (found)
        return &table->items[found - table->items];
    toml_value *added = table->items + table->count++;
    for (; added > table->items && name_compare(added[-1].name, name) > 0; added--)
        added[0] = added[-1];
    *added = (toml_value){.type = TOML_TABLE, .name = name, .where = where};
    return added;
}

static toml_value *own_element(const patcher *p, toml_value *array, const char *path, location where) {
    size_t digits = strspn(path, "0123456789");
    unsigned long index = strtoul(path, NULL, 10);
    if (!digits || digits != strcspn(path, ".") || index >= array->count) {
        fail_at(p->err, where, "\"%.*s\" is not a place in this list of %u, which counts from 0",
                (int)strcspn(path, "."), path, array->count);
        return NULL;
    }
    return own_items(p, array) ? &array->items[index] : NULL;
}

static bool replace_value(const patcher *p, toml_value *at, const char *path, const toml_value *value) {
    for (uint32_t depth = 0; depth < DEEPEST_KEY_PATH; depth++) {
        bool is_table = at->type == TOML_TABLE;
        if (!is_table && at->type != TOML_ARRAY)
            return fail_at(p->err, value->where, "\"%s\" is a plain value, so it has no \"%s\"", at->name, path);
        size_t length = strcspn(path, ".");
        at = is_table ? own_member(p, at, path, &length, value->where) : own_element(p, at, path, value->where);
        if (!at)
            return false;
        path += length;
        if (*path++ == 0) {
            const char *name = at->name;
            *at = *value;
            at->name = name;
            return true;
        }
    }
    return fail_at(p->err, value->where, "the key has more than %d parts", DEEPEST_KEY_PATH);
}

static bool change_entry(const patcher *p, const scene_file_entry *target, const char *path, const toml_value *value) {
    if (leads_into(path, "id"))
        return fail_at(p->err, value->where, "an entry's id cannot be set");
    entry_list *list = &p->result->kinds[target->kind];
    if (list->items == p->prefab->kinds[target->kind].items &&
        !(list->items = arena_copy(p->memory, list->items, list->count * sizeof(scene_file_entry), p->err)))
        return false;
    scene_file_entry *changed = &list->items[target->place];
    toml_value *source = arena_copy(p->memory, changed->source, sizeof *source, p->err);
    changed->source = source;
    changed->table = NULL;
    return source && replace_value(p, source, path, value);
}

static bool takes_key(entry_kind kind, const char *path) {
    const schema *layout = ENTRY_TYPES[kind].layout;
    for (size_t i = 0; i < layout->field_count; i++)
        if (leads_into(path, layout->fields[i].key))
            return true;
    return false;
}

/* A mesh and its object often share a name, so the key decides between them. `*target` stays NULL for none. */
static bool find_target(const patcher *p, const char *name, const char *path, location where,
                        const scene_file_entry **target) {
    for (int kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
        const scene_file_entry *found = catalog_find(p->prefab, kind, NULL, name);
        if (!found || (*target && !takes_key(kind, path)))
            continue;
        if (*target && takes_key((*target)->kind, path))
            return fail_at(p->err, where, "\"%s\" names both a%s %s and a %s of the prefab; use the entry's id", name,
                           (*target)->kind == ENTRY_OBJECT ? "n" : "", ENTRY_TYPES[(*target)->kind].key,
                           ENTRY_TYPES[kind].key);
        *target = found;
    }
    return true;
}

static bool pass_on(const patcher *p, const scene_file_entry *placer, override inner) {
    overridden *result = p->result;
    if (!result->passed_on)
        result->passed_on = ARENA_NEW(p->memory, override_list, p->prefab->kinds[ENTRY_OBJECT].count, p->err);
    return result->passed_on && overrides_add(&result->passed_on[placer->place], inner, p->memory, p->err);
}

static bool fail_no_entry(const patcher *p, override given) {
    char name[LONGEST_ENTRY_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(given.key, "./"), given.key);
    nearest_name search = {.wanted = name};
    for (uint32_t i = 0; i < p->prefab->name_count; i++)
        nearest_offer(&search, p->prefab->by_name[i]->name);
    if (search.best && name_compare(search.best, name) == 0)
        return fail_at(p->err, given.value->where, "expected \"%s.<key>\" = value", name);
    return fail_unknown_name(p->err, given.value->where, "entry of the prefab", &search);
}

static bool apply_override(const patcher *p, override given) {
    if (strlen(given.key) > LONGEST_ENTRY_NAME)
        return fail_at(p->err, given.value->where, "the key has more than %d bytes", LONGEST_ENTRY_NAME);
    for (size_t end = strlen(given.key); end-- > 0;) { /* names may hold dots: longest first */
        if (given.key[end] != '.' && given.key[end] != '/')
            continue;
        char name[LONGEST_ENTRY_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)end, given.key);
        const char *rest = given.key + end + 1;
        const scene_file_entry *target =
            given.key[end] == '/' ? catalog_find(p->prefab, ENTRY_OBJECT, NULL, name) : NULL;
        if (target && ((const object_entry *)target->table)->prefab)
            return pass_on(p, target, (override){rest, given.value});
        target = NULL;
        if (given.key[end] == '.' && !find_target(p, name, rest, given.value->where, &target))
            return false;
        if (target)
            return change_entry(p, target, rest, given.value);
    }
    /* Written without quotes, shade.material = "brass" arrives as a table inside a table. */
    if (given.value->type != TOML_TABLE || !given.value->count)
        return fail_no_entry(p, given);
    for (const toml_value *member = given.value->items; member < given.value->items + given.value->count; member++) {
        const char *key = arena_format(p->memory, p->err, "%s.%s", given.key, member->name);
        if (!key || !apply_override(p, (override){key, member}))
            return false;
    }
    return true;
}

bool overrides_apply(const catalog *prefab, const override_list *list, arena *memory, overridden *result,
                     kiln_error *err) {
    *result = (overridden){0};
    memcpy(result->kinds, prefab->kinds, sizeof result->kinds);
    const patcher p = {prefab, result, &(memo){memory}, memory, err};
    for (uint32_t i = 0; i < list->count; i++)
        if (!apply_override(&p, list->items[i]))
            return false;
    for (entry_list *kind = result->kinds; list->count && kind < result->kinds + ENTRY_KIND_COUNT; kind++)
        for (uint32_t i = 0; i < kind->count; i++)
            if (!kind->items[i].table && !entry_read(&kind->items[i], memory, err))
                return false;
    return true;
}
