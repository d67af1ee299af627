#include "export/engines/lightmap.h"

#include "artifact/lightmap.h"
#include "base/json_text.h"
#include "runtime/half_texels.h"
#include "runtime/hours.h"

#include <stdlib.h>

/* A GLB begins with these, and then has its JSON. */
typedef struct glb_start {
    uint32_t magic, version, file_bytes, json_bytes, json_type;
} glb_start;

/* Engines rename and renumber nodes, but they all hand over a node's extras. */
static bool tag_nodes(const kiln_lightmap *map, const json_t *document) {
    for (uint32_t i = 0; i < map->binding_count; i++) {
        json_t *node = json_array_get(json_object_get(document, "nodes"), map->bindings[i].node);
        json_t *extras = json_object_get(node, "extras");
        extras = json_is_object(extras) ? json_incref(extras) : json_pack("{s:O*}", "value", extras);
        if (json_object_set_new(node, "extras", json_extended(extras, "kiln_lightmap", json_integer(i))) != 0)
            return false;
    }
    return true;
}

/* Bevy's loader asks for scene 0. */
static bool put_shown_scene_first(json_t *document) {
    json_t *scenes = json_object_get(document, "scenes");
    size_t shown = (size_t)json_integer_value(json_object_get(document, "scene"));
    return shown == 0 ||
           (json_array_insert(scenes, 0, json_array_get(scenes, shown)) == 0 &&
            json_array_remove(scenes, shown + 1) == 0 && json_object_set_new(document, "scene", json_integer(0)) == 0);
}

static bool add_model_with(export_writer *w, glb_start start, const char *text, byte_span rest) {
    size_t length = strlen(text), padded = (length + 3) / 4 * 4, size = sizeof start + padded + rest.size;
    if (size > UINT32_MAX)
        return fail_in(w->err, w->from->folder, "its model would pass the 4 GB that a GLB holds");
    uint8_t *file = arena_alloc(w->memory, size, 1, w->err);
    if (!file)
        return false;
    start.file_bytes = (uint32_t)size;
    start.json_bytes = (uint32_t)padded;
    uint8_t *json = memset(mempcpy(file, &start, sizeof start), ' ', padded);
    memcpy(json + padded, rest.data, rest.size);
    mempcpy(json, text, length);
    return export_add(w, "scene", "glb", (byte_span){file, size});
}

static bool add_model(export_writer *w) {
    const kiln_lightmap *map = w->from->lightmap;
    glb_start start = {0};
    memcpy(&start, map->glb, MIN(sizeof start, map->glb_size));
    size_t json_end = sizeof start + start.json_bytes;
    json_t *document =
        json_end <= map->glb_size ? json_loadb((const char *)map->glb + sizeof start, start.json_bytes, 0, NULL) : NULL;
    char *text = document && tag_nodes(map, document) && put_shown_scene_first(document)
                     ? json_text(w->memory, document, JSON_COMPACT, NULL)
                     : NULL;
    bool ok = text ? add_model_with(w, start, text,
                                    (byte_span){(const uint8_t *)map->glb + json_end, map->glb_size - json_end})
                   : fail_in(w->err, w->from->folder, "its model does not have the nodes that it binds; bake it again");
    json_decref(document);
    return ok;
}

typedef struct page_work {
    lightmap_step *step;
    void *context;
} page_work;

static bool each_page(export_writer *w, void *context) {
    const page_work *work = context;
    bool ok = true;
    for (w->page = 0; ok && w->page < w->from->lightmap->page_count; w->page++) {
        arena memory = {0}, *outer = w->memory;
        w->memory = &memory;
        ok = work->step(w, work->context);
        w->memory = outer;
        arena_release(&memory);
    }
    return ok;
}

bool lightmap_export(export_writer *w, lightmap_step *step, void *context) {
    const kiln_lightmap *map = w->from->lightmap;
    return add_model(w) && export_set(w, "direct_sun", json_boolean(map->direct_sun)) &&
           export_set(w, "bindings", lightmap_describe_bindings(map)) &&
           export_each_hour(w, each_page, &(page_work){step, context});
}

/* `images` has `stride` entries for each page of each anchor. */
static const uint16_t *blend_page(export_writer *w, const kiln_lightmap_image *images, size_t stride) {
    const kiln_lightmap *map = w->from->lightmap;
    hour_blend blend = hour_blend_at(map->anchors, map->anchor_count, w->hour);
    const uint16_t *before = images[((size_t)blend.before * map->page_count + w->page) * stride];
    const uint16_t *after = images[((size_t)blend.after * map->page_count + w->page) * stride];
    if (blend.share == 0)
        return before;
    uint16_t *mixed = ARENA_NEW(w->memory, uint16_t, 4 * lightmap_texel_count(w), w->err);
    if (mixed)
        halves_mix(mixed, before, after, blend.share, 4 * lightmap_texel_count(w));
    return mixed;
}

const uint16_t *lightmap_irradiance(export_writer *w) { return blend_page(w, w->from->lightmap->irradiance, 1); }

const uint16_t *lightmap_directional(export_writer *w, uint32_t colour) {
    return blend_page(w, w->from->lightmap->directional + colour, 3);
}
