#include "export/bake_folder.h"

#include "scene/compose.h"

#include <jansson.h>

enum { LARGEST_SOURCE_FILE = 1 << 20 };

/* X(kind, name): the verifier calls it `name`, and kiln_<name>_open() reads it. */
#define READERS(X)                                                                                                     \
    X(BAKED_PROBES, probes)                                                                                            \
    X(BAKED_REFLECTION, reflection)                                                                                    \
    X(BAKED_PROP, prop)                                                                                                \
    X(BAKED_DETAIL, detail)                                                                                            \
    X(BAKED_PLATE, plate)                                                                                              \
    X(BAKED_LIGHTMAP, lightmap)                                                                                        \
    X(BAKED_TEXTURE, texture)

typedef struct opener {
    bake_folder *bake;
    kiln_error *err;
    bool failed;
} opener;

static baked *add_item(opener *o, baked_kind kind, const char *folder) {
    arena *memory = &o->bake->memory;
    const char *copy = arena_text(memory, folder, o->err), *resolved = path_resolve(memory, folder, o->err);
    baked_list *list = &o->bake->of[kind];
    baked *item = copy && resolved ? ARENA_APPEND(memory, list->items, list->count, o->err) : NULL;
    if (item)
        *item = (baked){copy, strrchr(resolved, '/') + 1};
    return item;
}

static void open_found(void *user, const kiln_verified *found) {
    opener *o = user;
    if (o->failed || found->error)
        return;
    const kiln_source source = {.folder = found->folder};
#define OPEN(kind_number, name)                                                                                        \
    if (strcmp(found->kind, #name) == 0) {                                                                             \
        baked *item = add_item(o, kind_number, found->folder);                                                         \
        o->failed = !item || !(item->name = kiln_##name##_open(&source, o->err));                                      \
    }
    READERS(OPEN)
#undef OPEN
}

bool bake_folder_open(bake_folder *bake, const char *path, kiln_error *err) {
    *bake = (bake_folder){0};
    bake->path = arena_text(&bake->memory, path, err);
    opener o = {bake, err};
    return bake->path && kiln_verify(path, open_found, &o, err) && !o.failed;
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
