#include "export/bake_folder.h"

#include "artifact/folder.h"
#include "base/report.h"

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

static bool open_listed(bake_folder *bake, const index_entry *entry, kiln_error *err) {
    const char *folder = index_path(&bake->memory, bake->audit.at.folder, entry->place, err);
    if (!folder || !report_poll(&bake->audit.desc.callbacks, err))
        return false;
    int held = folder_hold(folder, false); /* so that what is opened is what was confirmed */
    bool ok = audit_confirm(&bake->audit, entry, err) && open_found(bake, entry->kind, folder, err);
    lock_release(held);
    return ok;
}

/* A bake below the path would otherwise go unchecked. */
static bool open_unlisted(void *context, const artifact_kind *kind, const char *folder, kiln_error *err) {
    bake_folder *bake = context;
    index_location at;
    bool is_listed = index_locate(&at, folder, NULL) && at.place && index_at(&at.index.artifacts, at.place);
    if (is_listed)
        fail_in(err, bake->path, "holds the bake in %s; name the folder of one bake", at.folder);
    index_close(&at.index);
    return !is_listed && open_found(bake, kind, folder, err);
}

bool bake_folder_open(bake_folder *bake, const char *path, const kiln_callbacks *callbacks, kiln_error *err) {
    *bake = (bake_folder){0};
    if (!(bake->path = arena_text(&bake->memory, path, err)) || !audit_open(&bake->audit, bake->path, callbacks, err))
        return false;
    if (!bake->audit.is_listed)
        return artifact_scan(path, open_unlisted, bake, err);
    for (uint32_t i = 0; i < bake->audit.count; i++)
        if (!open_listed(bake, bake->audit.entries[i], err))
            return false;
    return bake->audit.count || fail_in(err, path, "holds no artifact that its recipe names");
}

void bake_folder_close(bake_folder *bake) {
#define FREE(kind_number, name)                                                                                        \
    for (uint32_t i = 0; i < bake->of[kind_number].count; i++)                                                         \
        kiln_##name##_free(bake->of[kind_number].items[i].name);
    READERS(FREE)
#undef FREE
    audit_close(&bake->audit);
    arena_release(&bake->memory);
}

const recipe *bake_folder_recipe(bake_folder *bake, kiln_error *err) {
    bake->source = bake->audit.run.recipe;
    if (!bake->source && err)
        *err = bake->audit.no_recipe;
    return bake->source;
}

const world *bake_folder_world(bake_folder *bake, kiln_error *err) {
    return bake->scene = bake_folder_recipe(bake, err) ? run_world(&bake->audit.run, err) : NULL;
}
