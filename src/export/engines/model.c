#include "export/engines/model.h"

#include "gltf_write/plain.h"
#include "gltf_write/scene.h"

/* Takes over `source`, which may be the NULL of a failure. */
static bool add_plain(export_writer *w, model *source, const kiln_lightmap *map) {
    const model_rules *rules = &w->target->model;
    if (!source)
        return false;
    glb_builder b;
    glb_start_plain(&b, source, map,
                    &(plain_options){rules->png_only, rules->blends_glass, rules->keeps_texture_transforms,
                                     rules->has_four_uv_sets},
                    w->live_light, w->err);
    for (uint32_t i = 0; !b.failed && i < map->binding_count; i++)
        glb_set_extra(&b, json_array_get(json_object_get(b.document, "nodes"), map->bindings[i].node), "kiln_lightmap",
                      json_integer(i));
    w->model = source;
    w->bound = map;
    b.failed = b.failed || (rules->adapt && !rules->adapt(w, b.document));
    arena scratch = {0};
    byte_span file;
    bool ok = glb_finish(&b, &scratch, &file) && export_add(w, "scene", "glb", file);
    arena_release(&scratch);
    model_free(source);
    return ok;
}

bool model_export(export_writer *w) {
    const char *path = path_join(w->memory, w->from->folder, "scene.glb", w->err);
    return path && add_plain(w, model_load(path, NULL, NULL, w->err), w->from->lightmap);
}

/* An empty layout unwraps nothing, and leaves the merging of files and poses. */
bool model_export_world(export_writer *w, const world *scene) {
    arena scratch = {0};
    kiln_lightmap map = {0};
    bool ok = write_lightmapped_model(scene, &(layout){0}, &scratch, &map, w->err) &&
              add_plain(w, model_parse(scene->models[0]->path, (byte_span){map.glb, map.glb_size}, w->err), &map);
    arena_release(&scratch);
    return ok;
}
