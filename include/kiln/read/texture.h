/* Baked textures: a shader's result over a node's texture coordinates. */
#ifndef KILN_READ_TEXTURE_H
#define KILN_READ_TEXTURE_H

#include <kiln/read/source.h>

/* One texture, checked. It is read-only, so any number of threads may use it. */
typedef struct kiln_texture {
    const char *name, *node;
    uint32_t width, height, uv_set, padding;
    uint32_t layer_count; /* one for each anchor, or one in all when the shader uses no light */
    const float *anchors; /* hours, one for each layer */
    /* For each layer, linear half floats as [row][column][RGBA], with straight alpha. Row 0 is at v = 0. */
    const uint16_t *const *layers;
    bool png_is_srgb; /* whether its 8-bit copies hold a colour, rather than data */
} kiln_texture;

/* Checks every byte, and keeps nothing of `source`. On failure, returns NULL and fills `err`. */
KILN_API kiln_texture *kiln_texture_open(const kiln_source *source, kiln_error *err);
KILN_API void kiln_texture_free(kiln_texture *texture);

/* Filters between four texels and two hours. Coordinates outside 0 to 1 take the edge. */
KILN_API void kiln_texture_sample(const kiln_texture *texture, float u, float v, float hour, float result[4]);

#endif
