#include "export/engines/lightmap.h"

#include "artifact/lightmap.h"
#include "export/engines/model.h"
#include "runtime/half_texels.h"
#include "runtime/hours.h"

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
    return model_export(w) && export_set(w, "direct_sun", json_boolean(map->direct_sun)) &&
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

bool lightmap_each_directional(export_writer *w,
                               bool (*add)(export_writer *w, const char *role, const uint16_t *texels)) {
    static const char *const ROLES[] = {"directional_r", "directional_g", "directional_b"};
    bool ok = true;
    for (uint32_t colour = 0; ok && w->from->lightmap->directional && colour < 3; colour++)
        ok = add(w, ROLES[colour], lightmap_directional(w, colour));
    return ok;
}
