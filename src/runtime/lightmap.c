/* Sampling a lightmap as a GPU does: bilinear, and clamped at the page's edges. */
#include "base/half.h"
#include "runtime/hours.h"
#include "texel/bilinear.h"

#include <kiln/read/lightmap.h>
#include <stdlib.h>

static int by_node(const void *node, const void *binding) {
    uint32_t wanted = *(const uint32_t *)node, found = ((const kiln_lightmap_binding *)binding)->node;
    return (wanted > found) - (wanted < found);
}

const kiln_lightmap_binding *kiln_lightmap_find(const kiln_lightmap *map, uint32_t node) {
    return bsearch(&node, map->bindings, map->binding_count, sizeof *map->bindings, by_node);
}

static bilinear_taps taps_of(const kiln_lightmap *map, const kiln_lightmap_binding *b, const float uv[2]) {
    float size = (float)map->size;
    return bilinear_at(v2((uv[0] * b->scale[0] + b->offset[0]) * size, (uv[1] * b->scale[1] + b->offset[1]) * size),
                       map->size, map->size);
}

static float filter(kiln_lightmap_image image, const bilinear_taps *taps, uint32_t channel) {
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum += taps->weights[i] * half_to_float(image[4 * (size_t)taps->texels[i] + channel]);
    return sum;
}

/* `place` is anchor * page_count + page. */
static float light_at(const kiln_lightmap *map, size_t place, const bilinear_taps *taps, const float *normal,
                      uint32_t colour) {
    if (!normal || !map->directional)
        return filter(map->irradiance[place], taps, colour);
    kiln_lightmap_image image = map->directional[3 * place + colour];
    float light = filter(image, taps, 3);
    for (uint32_t axis = 0; axis < 3; axis++)
        light += normal[axis] * filter(image, taps, axis);
    return maxf(light, 0);
}

void kiln_lightmap_sample(const kiln_lightmap *map, const kiln_lightmap_binding *binding, const float uv[2],
                          const float normal[3], float hour, float irradiance[3]) {
    bilinear_taps taps = taps_of(map, binding, uv);
    hour_blend blend = hour_blend_at(map->anchors, map->anchor_count, hour);
    size_t before = (size_t)blend.before * map->page_count + binding->page;
    size_t after = (size_t)blend.after * map->page_count + binding->page;
    for (uint32_t colour = 0; colour < 3; colour++)
        irradiance[colour] = mixf(light_at(map, before, &taps, normal, colour),
                                  light_at(map, after, &taps, normal, colour), blend.share);
}

float kiln_lightmap_occlusion(const kiln_lightmap *map, const kiln_lightmap_binding *binding, const float uv[2]) {
    bilinear_taps taps = taps_of(map, binding, uv);
    return map->occlusion ? filter(map->occlusion[binding->page], &taps, 0) : 1;
}
