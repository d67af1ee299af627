/* What every target does with a lightmap. */
#pragma once

#include "export/engines/writer.h"

typedef bool lightmap_step(export_writer *w, void *context);

/* Adds the model and the bindings, and runs `step` on each page at each hour, with memory of its own. */
bool lightmap_export(export_writer *w, lightmap_step *step, void *context);

/* The writer's page at its hour, as RGBA half floats. NULL on failure. */
const uint16_t *lightmap_irradiance(export_writer *w);
const uint16_t *lightmap_directional(export_writer *w, uint32_t colour);
/* Hands `add` each colour of that page's directional layer, if it was baked. */
bool lightmap_each_directional(export_writer *w,
                               bool (*add)(export_writer *w, const char *role, const uint16_t *texels));

static inline size_t lightmap_texel_count(const export_writer *w) {
    return (size_t)w->from->lightmap->size * w->from->lightmap->size;
}
