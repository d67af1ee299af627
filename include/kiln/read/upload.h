/* What the GLSL in shaders/ reads, where an artifact's own arrays are not ready to upload as they are. */
#ifndef KILN_READ_UPLOAD_H
#define KILN_READ_UPLOAD_H

#include <kiln/read/lightmap.h>
#include <kiln/read/probes.h>
#include <kiln/read/reflections.h>

/* The shaders' KilnHours: the light at an hour is mix(light[before], light[after], share). */
typedef struct kiln_hours {
    uint32_t before, after;
    float share;
} kiln_hours;

/* Linear between the two anchors around `hour`, and held at the first and last. `count` is at least 1. */
KILN_API kiln_hours kiln_hours_at(const float *anchors, uint32_t count, float hour);

enum { KILN_PROBE_TEXTURE_WIDTH = 2048, KILN_PROBE_TEXTURE_MOST_ROWS = 16384 };

/* One RGBA32UI image with all of a lighting's volumes at all of their hours, with their switchable lights and
 * shadow masks, so it is uploaded once. Of an adaptive volume, it holds the cells that are loaded. */
typedef struct kiln_probe_texture {
    uint32_t width, height;
    const uint32_t *texels;
} kiln_probe_texture;

/* Keeps nothing of `lighting`, whose emitter scale and fallback are the shader's arguments. On failure, returns NULL
 * and fills `err`. */
KILN_API kiln_probe_texture *kiln_probe_texture_create(const kiln_probe_lighting *lighting, kiln_error *err);
KILN_API void kiln_probe_texture_free(kiln_probe_texture *texture);

/* The switchable lights of a lightmap and of a cube array, in one image of the same kind. */
typedef kiln_probe_texture kiln_light_texture;

typedef struct kiln_light_texture_desc {
    const kiln_lightmap *lightmap; /* or NULL */
    bool directional;              /* for kiln_lightmap_directional(); four times the size */
    const kiln_cube_array *cubes;  /* or NULL */
    /* The hours at which the cubes were uploaded, with every level at 0. Without any, the array's present hour. */
    uint32_t cube_hour_count;
    const float *cube_hours;
} kiln_light_texture_desc;

/* Keeps nothing of `desc`. On failure, returns NULL and fills `err`. */
KILN_API kiln_light_texture *kiln_light_texture_create(const kiln_light_texture_desc *desc, kiln_error *err);
KILN_API void kiln_light_texture_free(kiln_light_texture *texture);

#endif
