#include "artifact/index.h"

const char *const INPUT_NAMES[INPUT_PART_COUNT] = {"geometry", "materials", "lights",   "sun",
                                                   "sky",      "anchors",   "settings", "model"};

static void close_list(index_list *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        json_decref(list->items[i].sun);
        json_decref(list->items[i].sky);
        json_decref(list->items[i].live_light);
    }
    json_decref(list->by_name);
    json_decref(list->by_place);
}

void index_close(bake_index *index) {
    close_list(&index->artifacts);
    close_list(&index->unbaked);
    close_list(&index->left_over);
    arena_release(&index->memory);
    *index = (bake_index){0};
}

static bool map_to(json_t **map, const char *key, uint32_t number, kiln_error *err) {
    *map = *map ? *map : json_object();
    return json_object_set_new_nocheck(*map, key, json_integer(number)) == 0 ||
           fail(err, KILN_OUT_OF_MEMORY, "out of memory");
}

bool index_add(bake_index *index, index_list *list, const index_entry *entry, kiln_error *err) {
    index_entry copy = *entry;
    arena *memory = &index->memory;
    if (!(copy.name = arena_text(memory, entry->name, err)) || !(copy.place = arena_text(memory, entry->place, err)) ||
        (copy.anchor_count &&
         !(copy.anchors = arena_copy(memory, entry->anchors, copy.anchor_count * sizeof(float), err))) ||
        !ARENA_APPEND(memory, list->items, list->count, err))
        return false;
    json_incref(copy.sun);
    json_incref(copy.sky);
    json_incref(copy.live_light);
    list->items[list->count - 1] = copy;
    return map_to(&list->by_name, copy.name, list->count - 1, err) &&
           map_to(&list->by_place, copy.place, list->count - 1, err);
}

static const index_entry *look_up(const index_list *list, const json_t *map, const char *key) {
    const json_t *number = json_object_get(map, key);
    return number ? &list->items[json_integer_value(number)] : NULL;
}

const index_entry *index_named(const index_list *list, const char *name) { return look_up(list, list->by_name, name); }
const index_entry *index_at(const index_list *list, const char *place) { return look_up(list, list->by_place, place); }

const char *index_path(arena *memory, const char *folder, const char *place, kiln_error *err) {
    return strcmp(place, ".") == 0 ? arena_text(memory, folder, err) : path_join(memory, folder, place, err);
}

bool index_entry_is_there(const index_entry *entry, const char *folder) {
    arena scratch = {0};
    const char *path = index_path(&scratch, folder, entry->place, NULL);
    digest key;
    bool is_there = path && artifact_identify(path, &key) == entry->kind && strcmp(key.hex, entry->key.hex) == 0;
    arena_release(&scratch);
    return is_there;
}

/* An artifact lies at most two folders down. Above the path, a source.json that is no index may be anyone's. */
static bool locate_above(index_location *found, const char *inner, const char *here, arena *scratch, kiln_error *err) {
    bake_index *index = &found->index;
    const char *outer = inner;
    for (int up = 0; up < 2 && outer && (outer = path_parent(scratch, outer, NULL)); up++) {
        const char *folder = here ? path_relative(scratch, here, outer, NULL) : outer;
        if (folder && index_read(index, folder, NULL) && index->schema != INDEX_ABSENT)
            return (found->folder = arena_text(&index->memory, folder, err)) &&
                   (found->place = path_relative(&index->memory, outer, inner, err));
        index_close(index);
    }
    return true;
}

/* The path in full, without following a link at its end. */
static const char *link_itself(arena *scratch, const char *path) {
    const char *parent = path_parent(scratch, path, NULL), *real = parent ? path_resolve(scratch, parent, NULL) : NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return real && name[0] && name[0] != '.' ? path_join(scratch, real, name, NULL) : NULL;
}

bool index_locate(index_location *found, const char *path, kiln_error *err) {
    *found = (index_location){0};
    bake_index *index = &found->index;
    if (!index_read(index, path, err))
        return false;
    if (index->schema != INDEX_ABSENT) {
        found->place = ".";
        return (found->folder = arena_text(&index->memory, path, err));
    }
    arena scratch = {0};
    const char *here = path[0] == '/' ? NULL : path_resolve(&scratch, ".", NULL);
    const char *real = path_resolve(&scratch, path, NULL), *link = link_itself(&scratch, path);
    bool ok =
        locate_above(found, real, here, &scratch, err) &&
        (found->place || !real || !link || strcmp(link, real) == 0 || locate_above(found, link, here, &scratch, err));
    arena_release(&scratch);
    return ok;
}

bool index_refuse_left_over(const index_location *at, const char *path, kiln_error *err) {
    const index_entry *old = at->place ? index_at(&at->index.left_over, at->place) : NULL;
    if (!old || !index_entry_is_there(old, at->folder))
        return true;
    const index_entry *moved = index_named(&at->index.artifacts, old->name);
    return moved ? fail_in(err, path, "is left over from an earlier bake; %s is now in %s%s%s", old->name, at->folder,
                           strcmp(moved->place, ".") ? "/" : "", strcmp(moved->place, ".") ? moved->place : "")
                 : fail_in(err, path, "is left over from an earlier bake, and the recipe no longer names it");
}

const char *index_only_volume(arena *memory, const bake_index *index, const char *path, kiln_error *err) {
    const index_entry *volumes[2] = {0};
    for (uint32_t i = 0; i < index->artifacts.count && !volumes[1]; i++)
        if (index->artifacts.items[i].kind == &probes_kind)
            volumes[volumes[0] != NULL] = &index->artifacts.items[i];
    if (volumes[0] && (!volumes[1] || index_at(&index->artifacts, ".")))
        return index_path(memory, path, volumes[1] ? "." : volumes[0]->place, err);
    if (volumes[1])
        fail_in(err, path, "the bake has several volumes; name the folder of one, such as %s/%s", path,
                volumes[0]->place);
    else
        fail_in(err, path, "the bake has no probe volume");
    return NULL;
}

const char *index_find_volume(arena *memory, const char *path, kiln_error *err) {
    index_location at;
    kiln_error fault = {0};
    digest key;
    bool is_read = index_locate(&at, path, &fault);
    /* A damaged index hides only a volume that lies further down. */
    const char *found = is_read || at.index.is_foreign || artifact_identify(path, &key) ? path : NULL;
    if (!found && err)
        *err = fault;
    if (is_read && at.index.schema == INDEX_SCHEMA)
        found = strcmp(at.place, ".") == 0               ? index_only_volume(memory, &at.index, path, err)
                : index_refuse_left_over(&at, path, err) ? path
                                                         : NULL;
    index_close(&at.index);
    return found;
}
