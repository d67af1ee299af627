#include "recipe/scene_file/expand.h"

#include "recipe/names.h"
#include "recipe/nearest.h"
#include "recipe/scene_file/memo.h"
#include "recipe/scene_file/override.h"

#include <stdio.h>

typedef struct expander {
    document_reader *reader;
    arena *memory;
    kiln_error *err;
    catalog *flat;
    memo prefabs; /* by the place where each is named, so that a path is followed once */
    const document *open[DEEPEST_NESTING];
    bool in_tile;
} expander;

static const document *read_prefab(expander *x, const scene_file_paths *paths, const toml_value *name) {
    const void **known = memo_at(&x->prefabs, &name->text, sizeof name->text, x->err);
    if (known && !*known) {
        const char *path = scene_file_path(x->memory, paths, name->text, name->where, x->err);
        *known = path ? document_read_prefab(x->reader, path, name->where) : NULL;
    }
    return known ? *known : NULL;
}

/* `name` is a path, or the id of a placement in `holder` whose prefab is meant. */
static const document *find_prefab(expander *x, const document *holder, const scene_file_paths *paths,
                                   const toml_value *name) {
    const toml_value *first = name;
    for (uint32_t steps = 0; is_entry_id(name->text); steps++) {
        const scene_file_entry *other = catalog_find(&holder->entries, ENTRY_OBJECT, NULL, name->text);
        name = other ? toml_find(other->source, "prefab") : NULL;
        if (!name || steps == DEEPEST_NESTING) {
            fail_at(x->err, first->where, "the id \"%s\" leads to no placement that names a prefab's file",
                    first->text);
            return NULL;
        }
        paths = other->paths;
    }
    return read_prefab(x, paths, name);
}

static const scene_file_entry *add_entry(expander *x, scene_file_entry added, const prefab_scope *scope) {
    added.placed = scope;
    if (scope) {
        added.name = arena_format(x->memory, x->err, "%s%s", scope->name_prefix, added.name);
        if (!added.name ||
            (added.id && !(added.id = arena_format(x->memory, x->err, "%s%s", scope->id_prefix, added.id))))
            return NULL;
    }
    return document_spend(x->reader, 1, added.source->where) ? catalog_add(x->flat, &added, x->memory, x->err) : NULL;
}

static bool add_entries(expander *x, const document *from, const override_list *overrides, const prefab_scope *scope);

static bool place_prefab(expander *x, const scene_file_entry *placer, const document *prefab,
                         const override_list *overrides) {
    const prefab_scope *outer = placer->placed;
    uint32_t depth = outer ? outer->depth : 0;
    location where = toml_where(placer->source, "prefab");
    if (depth == DEEPEST_NESTING)
        return fail_at(x->err, where, "prefabs are nested more than %d deep", DEEPEST_NESTING);
    for (uint32_t i = 0; i < depth; i++)
        if (x->open[i] == prefab)
            return fail_at(x->err, where, "%s would place itself", prefab->path);
    x->open[depth] = prefab;

    prefab_scope *scope = ARENA_NEW(x->memory, prefab_scope, 1, x->err);
    const char *name_prefix = scope ? arena_format(x->memory, x->err, "%s/", placer->name) : NULL;
    const char *id_prefix =
        name_prefix && placer->id ? arena_format(x->memory, x->err, "%s/", placer->id) : name_prefix;
    if (!id_prefix || !document_spend(x->reader, overrides->count, where))
        return false;
    bool hidden = ((const object_entry *)placer->table)->hidden || (outer && outer->hidden);
    *scope = (prefab_scope){name_prefix, id_prefix, placer->place, depth + 1, hidden};
    return add_entries(x, prefab, overrides, scope);
}

static bool add_object(expander *x, const document *from, const scene_file_entry *object,
                       const override_list *from_outside, const prefab_scope *scope) {
    const scene_file_entry *added = add_entry(x, *object, scope);
    const object_entry *table = object->table;
    if (!added || !table->prefab)
        return added != NULL;
    const document *prefab = find_prefab(x, from, object->paths, toml_find(object->source, "prefab"));
    override_list overrides = {0};
    if (!prefab || !overrides_add_table(&overrides, table->set, x->memory, x->err))
        return false;
    for (uint32_t i = 0; from_outside && i < from_outside->count; i++)
        if (!overrides_add(&overrides, from_outside->items[i], x->memory, x->err))
            return false;
    return place_prefab(x, added, prefab, &overrides);
}

static bool add_entries(expander *x, const document *from, const override_list *overrides, const prefab_scope *scope) {
    overridden entries;
    if (!overrides_apply(&from->entries, overrides, x->memory, &entries, x->err))
        return false;
    for (int kind = 0; kind < ENTRY_KIND_COUNT; kind++)
        for (uint32_t i = 0; i < entries.kinds[kind].count; i++) {
            const scene_file_entry *next = &entries.kinds[kind].items[i];
            if (x->in_tile && kind != ENTRY_OBJECT && kind != ENTRY_MESH)
                return fail_at(x->err, next->source->where, "a tile's prefab may hold only meshes and objects");
            if (kind == ENTRY_OBJECT
                    ? !add_object(x, from, next, entries.passed_on ? &entries.passed_on[i] : NULL, scope)
                    : !add_entry(x, *next, scope))
                return false;
        }
    return true;
}

static dvec3 cell_position(const tiles_entry *tiles, int64_t i, int64_t j) {
    double across = (double)i * tiles->cell[0], up = (double)j * tiles->cell[1];
    dvec3 at = tiles->origin;
    return tiles->plane == PLANE_XY   ? (dvec3){at.x + across, at.y + up, at.z}
           : tiles->plane == PLANE_XZ ? (dvec3){at.x + across, at.y, at.z - up}
                                      : (dvec3){at.x, at.y + up, at.z - across};
}

static bool add_cell(expander *x, const document *scene, const scene_file_entry *layer, const tile_cell *cell) {
    const tiles_entry *tiles = layer->table;
    const toml_value *palette = tiles->palette.source, *name = toml_find(palette, cell->tile);
    if (!name) {
        nearest_name search = {.wanted = cell->tile};
        for (uint32_t i = 0; i < tiles->palette.count; i++)
            nearest_offer(&search, palette->items[i].name);
        return fail_unknown_name(x->err, cell->source->where, "tile of the palette", &search);
    }
    const document *prefab = find_prefab(x, scene, layer->paths, name);
    object_entry *table = prefab ? ARENA_NEW(x->memory, object_entry, 1, x->err) : NULL;
    const char *label =
        table ? arena_format(x->memory, x->err, "%s[%d,%d]", layer->name, cell->at[0], cell->at[1]) : NULL;
    if (!label)
        return false;
    *table =
        (object_entry){.prefab = name->text, .at = cell_position(tiles, cell->at[0], cell->at[1]), .scale = {1, 1, 1}};
    const scene_file_entry *added =
        add_entry(x, (scene_file_entry){ENTRY_OBJECT, label, NULL, cell->source, table, layer->paths}, NULL);
    return added && place_prefab(x, added, prefab, &(override_list){0});
}

static bool add_row(expander *x, const document *scene, const scene_file_entry *layer, const toml_value *row,
                    int32_t j) {
    const char *text = row->text;
    for (int32_t i = 0; *text; i++) {
        int length = (int)first_character_bytes(text);
        char tile[64];
        snprintf(tile, sizeof tile, "%.*s", length, text);
        if (*text != '.' && !add_cell(x, scene, layer, &(tile_cell){row, {i, j}, tile}))
            return false;
        text += length;
    }
    return true;
}

static bool add_tiles(expander *x, const document *scene) {
    const entry_list *layers = &scene->entries.kinds[ENTRY_TILES];
    x->in_tile = true;
    for (uint32_t layer = 0; layer < layers->count; layer++) {
        const tiles_entry *tiles = layers->items[layer].table;
        for (uint32_t i = 0; i < tiles->cells.count; i++)
            if (!add_cell(x, scene, &layers->items[layer], &tiles->cells.items[i]))
                return false;
        for (uint32_t i = 0; i < tiles->rows.count; i++)
            if (!add_row(x, scene, &layers->items[layer], &tiles->rows.source->items[i],
                         (int32_t)(tiles->rows.count - 1 - i)))
                return false;
    }
    return true;
}

bool expand_scene(document_reader *reader, const document *scene, catalog *flat) {
    expander x = {reader, reader->memory, reader->err, flat, {reader->memory}};
    return add_entries(&x, scene, &(override_list){0}, NULL) && add_tiles(&x, scene) &&
           catalog_index(flat, x.memory, x.err);
}
