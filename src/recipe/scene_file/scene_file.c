#include "recipe/scene_file/scene_file.h"

#include "recipe/scene_file/expand.h"
#include "recipe/scene_file/pose.h"

#include <stdlib.h>

static int by_name(const void *a, const void *b) {
    return name_compare(((const library_material *)a)->name, ((const library_material *)b)->name);
}

static const char *id_of(const library_material *material) {
    const toml_value *id = toml_find(material->source, "id");
    return id ? id->text : NULL;
}

static int by_id(const void *a, const void *b) {
    return strcmp(id_of(*(const library_material *const *)a), id_of(*(const library_material *const *)b));
}

static int compare_with_id(const void *id, const void *material) {
    return strcmp(id, id_of(*(const library_material *const *)material));
}

static bool fail_repeated(const library_material *first, const library_material *second, const char *what,
                          kiln_error *err) {
    return fail_at(err, second->source->where, "the material at %s:%u has the same %s", first->source->where.file,
                   first->source->where.line, what);
}

static bool merge_libraries(scene_file *s, const document_reader *reader) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < reader->library_count; i++)
        count += reader->libraries[i]->count;
    library_material *all = ARENA_NEW(reader->memory, library_material, count, reader->err);
    if (!all || !(s->materials_by_id = ARENA_NEW(reader->memory, const library_material *, count, reader->err)))
        return false;
    s->materials = (material_library){s->path, 0, all};
    for (uint32_t i = 0; i < reader->library_count; i++)
        for (uint32_t n = 0; n < reader->libraries[i]->count; n++)
            all[s->materials.count++] = reader->libraries[i]->materials[n];
    qsort(all, count, sizeof *all, by_name);
    for (uint32_t i = 0; i < count; i++) {
        if (i && by_name(&all[i - 1], &all[i]) == 0)
            return fail_repeated(&all[i - 1], &all[i], "name", reader->err);
        if (id_of(&all[i]))
            s->materials_by_id[s->material_id_count++] = &all[i];
    }
    qsort(s->materials_by_id, s->material_id_count, sizeof *s->materials_by_id, by_id);
    for (uint32_t i = 1; i < s->material_id_count; i++)
        if (by_id(&s->materials_by_id[i - 1], &s->materials_by_id[i]) == 0)
            return fail_repeated(s->materials_by_id[i - 1], s->materials_by_id[i], "id", reader->err);
    return library_index(&s->materials, reader->memory, reader->err);
}

const library_material *scene_file_material(const scene_file *s, const char *reference) {
    if (!reference)
        return NULL;
    const library_material *const *found =
        bsearch(reference, s->materials_by_id, s->material_id_count, sizeof *found, compare_with_id);
    return found ? *found : library_find(&s->materials, reference);
}

static bool check_material(const scene_file *s, const toml_value *reference, kiln_error *err) {
    if (!reference || scene_file_material(s, reference->text))
        return true;
    if (!s->materials.count)
        return fail_at(err, reference->where,
                       "no material is named \"%.128s\"; list its library in the scene's materials = [\"<file>\"]",
                       reference->text);
    return library_require(&s->materials, reference->text, reference->where, err) != NULL;
}

static bool check_shared_materials(const scene_file *s, kiln_error *err) {
    const entry_list *meshes = &s->entries.kinds[ENTRY_MESH];
    for (uint32_t i = 0; i < meshes->count; i++) {
        const mesh_entry *mesh = meshes->items[i].table;
        for (uint32_t n = 0; n < mesh->nodes.count; n++)
            if (!check_material(s, toml_find(mesh->nodes.items[n].source, "material"), err))
                return false;
    }
    return check_material(s, s->settings.fallback, err);
}

/* Leaves `*table` NULL when the object does not give the key. */
static bool follow(const scene_file *s, const scene_file_entry *object, entry_kind kind, const void **table,
                   kiln_error *err) {
    const toml_value *reference = toml_find(((const object_entry *)object->table)->source, ENTRY_TYPES[kind].key);
    const scene_file_entry *found =
        reference ? catalog_require(&s->entries, kind, object->placed, reference, err) : NULL;
    *table = found ? found->table : NULL;
    return found || !reference;
}

static bool resolve_objects(scene_file *s, arena *memory, kiln_error *err) {
    const entry_list *objects = &s->entries.kinds[ENTRY_OBJECT];
    if (!(s->objects = ARENA_NEW(memory, scene_file_object, objects->count, err)))
        return false;
    for (uint32_t i = 0, place = 0; i < objects->count; i++) {
        const scene_file_entry *object = &objects->items[i];
        const object_entry *table = object->table;
        const void *mesh, *content;
        if (!follow(s, object, ENTRY_MESH, &mesh, err) || !follow(s, object, ENTRY_CONTENT, &content, err) ||
            !check_material(s, toml_find(table->source, "material"), err))
            return false;
        for (uint32_t n = 0; n < table->materials.count; n++)
            if (!check_material(s, &table->materials.source->items[n], err))
                return false;
        place += table->source != NULL; /* a tile's cell takes none */
        s->objects[i] = (scene_file_object){object->name,
                                            table,
                                            mesh,
                                            content,
                                            table->has_pick ? table->pick : place,
                                            .hidden = table->hidden || (object->placed && object->placed->hidden)};
    }
    return true;
}

const scene_file *scene_file_load(arena *memory, const char *path, location named_at, const char *assets,
                                  const kiln_callbacks *callbacks, kiln_error *err) {
    document_reader reader = {memory, scene_file_root_of(memory, path, err), assets, callbacks, err};
    const document *scene = reader.root ? document_read_scene(&reader, path, named_at) : NULL;
    scene_file *s = scene ? ARENA_NEW(memory, scene_file, 1, err) : NULL;
    if (!s)
        return NULL;
    *s = (scene_file){path, assets, scene->settings};
    bool ok = expand_scene(&reader, scene, &s->entries) && merge_libraries(s, &reader) &&
              check_shared_materials(s, err) && resolve_objects(s, memory, err) && pose_objects(s, err);
    return ok ? s : NULL;
}

transform scene_file_text_pose(const scene_file *s, const scene_file_entry *text) {
    const text_entry *table = text->table;
    transform own = pose_of(table->at, table->rotate, (dvec3){1, 1, 1});
    return text->placed ? transform_multiply(&s->objects[text->placed->object].world, &own) : own;
}
