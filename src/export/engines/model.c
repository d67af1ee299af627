#include "export/engines/model.h"

#include "gltf_write/plain.h"

bool model_export(export_writer *w) {
    const kiln_lightmap *map = w->from->lightmap;
    const model_rules *rules = &w->target->model;
    const char *path = path_join(w->memory, w->from->folder, "scene.glb", w->err);
    model *source = path ? model_load(path, NULL, NULL, w->err) : NULL;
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
    b.failed = b.failed || (rules->adapt && !rules->adapt(w, b.document));
    arena scratch = {0};
    byte_span file;
    bool ok = glb_finish(&b, &scratch, &file) && export_add(w, "scene", "glb", file);
    arena_release(&scratch);
    model_free(source);
    return ok;
}
