#include "export/bake_folder.h"

#include "artifact/kinds.h"
#include "scene/compose.h"

#include <jansson.h>

enum { LARGEST_SOURCE_FILE = 1 << 20 };

/* X(kind, name): kiln_<name>_open() reads an artifact of <name>_kind. */
#define READERS(X)                                                                                                     \
    X(BAKED_PROBES, probes)                                                                                            \
    X(BAKED_REFLECTION, reflection)                                                                                    \
    X(BAKED_PROP, prop)                                                                                                \
    X(BAKED_DETAIL, detail)                                                                                            \
    X(BAKED_PLATE, plate)                                                                                              \
    X(BAKED_LIGHTMAP, lightmap)                                                                                        \
    X(BAKED_TEXTURE, texture)

static baked *add_item(bake_folder *bake, baked_kind kind, const char *folder, kiln_error *err) {
    const char *copy = arena_text(&bake->memory, folder, err), *resolved = path_resolve(&bake->memory, folder, err);
    baked_list *list = &bake->of[kind];
    baked *item = copy && resolved ? ARENA_APPEND(&bake->memory, list->items, list->count, err) : NULL;
    if (item)
        *item = (baked){copy, strrchr(resolved, '/') + 1};
    return item;
}

/* Opening an artifact checks it. */
static bool open_found(void *bake, const artifact_kind *kind, const char *folder, kiln_error *err) {
    const kiln_source source = {.folder = folder};
#define OPEN(kind_number, name)                                                                                        \
    if (kind == &name##_kind) {                                                                                        \
        baked *item = add_item(bake, kind_number, folder, err);                                                        \
        return item && (item->name = kiln_##name##_open(&source, err));                                                \
    }
    READERS(OPEN)
#undef OPEN
    return artifact_verify(kind, folder, NULL, err);
}

bool bake_folder_open(bake_folder *bake, const char *path, kiln_error *err) {
    *bake = (bake_folder){0};
    bake->path = arena_text(&bake->memory, path, err);
    return bake->path && artifact_scan(path, open_found, bake, err);
}

void bake_folder_close(bake_folder *bake) {
#define FREE(kind_number, name)                                                                                        \
    for (uint32_t i = 0; i < bake->of[kind_number].count; i++)                                                         \
        kiln_##name##_free(bake->of[kind_number].items[i].name);
    READERS(FREE)
#undef FREE
    world_free(bake->scene);
    arena_release(&bake->memory);
}

static const recipe *load_recipe(bake_folder *bake, const char *path, const json_t *source, kiln_error *err) {
    arena *memory = &bake->memory;
    const char *named = json_string_value(json_object_get(source, "recipe")),
               *assets = json_string_value(json_object_get(source, "assets"));
    if (!named || !assets) {
        fail_in(err, path, "expected a JSON object with the strings \"recipe\" and \"assets\"; bake again to mend it");
        return NULL;
    }
    const char *file = path_join(memory, bake->path, named, err);
    file = file ? path_resolve(memory, file, err) : NULL;
    if (file && !path_exists(file)) {
        fail_in(err, path, "its recipe %s is missing; move the bake and the scene together, or bake again", file);
        return NULL;
    }
    kiln_bake_desc desc = {.scene = file ? path_parent(memory, file, err) : NULL,
                           .assets = path_join(memory, bake->path, assets, err)};
    return desc.scene && desc.assets ? recipe_load(memory, &desc, err) : NULL;
}

const recipe *bake_folder_recipe(bake_folder *bake, kiln_error *err) {
    const char *path = bake->source ? NULL : path_join(&bake->memory, bake->path, "source.json", err);
    byte_span text;
    if (path && !path_exists(path)) {
        fail_in(err, bake->path, "has no source.json to lead to its scene; name the folder that `kiln bake` wrote");
    } else if (path && file_read(&bake->memory, path, LARGEST_SOURCE_FILE, &text, err)) {
        json_t *source = json_loadb((const char *)text.data, text.size, 0, NULL);
        bake->source = load_recipe(bake, path, source, err);
        json_decref(source);
    }
    return bake->source;
}

const world *bake_folder_world(bake_folder *bake, const kiln_callbacks *callbacks, kiln_error *err) {
    if (bake->scene || !bake_folder_recipe(bake, err))
        return bake->scene;
    if (!bake->source->scene)
        fail_in(err, bake->source->path, "names no scene");
    else
        bake->scene = compose_world(bake->source, callbacks, err);
    return bake->scene;
}
