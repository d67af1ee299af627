/* Plates: a fixed view of a scene's static part, and the composite that relights it for any hour. */
#ifndef KILN_READ_PLATE_H
#define KILN_READ_PLATE_H

#include <kiln/read/source.h>

/* The point (x, y) of a plate, both from -1 to 1 and y upward, lies along
 * forward + right * (x + shift[0]) + up * (y + shift[1]). `forward` is of unit length. */
typedef struct kiln_plate_camera {
    double origin[3];
    float forward[3], right[3], up[3], shift[2];
    float near_plane, far_plane; /* recorded for the live renderer; they clip nothing */
} kiln_plate_camera;

/* It gives a surface that faces it an irradiance of color * intensity. */
typedef struct kiln_plate_sun {
    float direction[3]; /* unit, toward the sun */
    float color[3], intensity;
} kiln_plate_sun;

/* One anchor's layers, as RGB9E5 texels. `sun` and `transfer` are NULL when they were not baked. */
typedef struct kiln_plate_anchor {
    const uint32_t *color, *sun, *transfer;
} kiln_plate_anchor;

typedef struct kiln_plate_object {
    uint32_t id;
    const char *name;
} kiln_plate_object;

/* A checked plate. Layers hold width * height texels, top row first, as in their files and ready to upload. It is
 * read-only, so any number of threads may use it. */
typedef struct kiln_plate {
    const char *view, *key;
    const char *caller_key;             /* or NULL */
    uint32_t width, height;             /* in texels, with the overscan */
    uint32_t frame_width, frame_height; /* in pixels: the live frame that sits in its middle */
    float overscan, scale;
    kiln_plate_camera camera;
    double min[3], max[3]; /* of the surfaces that it shows */

    uint32_t anchor_count;
    const float *anchors; /* hours */
    const kiln_plate_sun *suns;
    const kiln_plate_anchor *light;

    /* One of these two is NULL. In both, 0 is the sky. */
    const uint16_t *inverse_depth; /* 65535 * depth_near / depth */
    const float *depth;
    float depth_near;
    const uint32_t *normal; /* octahedral, or NULL */
    const uint16_t *id;     /* or NULL */

    uint32_t object_count;
    const kiln_plate_object *objects; /* by rising id */
} kiln_plate;

/* Checks every byte, and keeps nothing of `source`. On failure, returns NULL and fills `err`. */
KILN_API kiln_plate *kiln_plate_open(const kiln_source *source, kiln_error *err);
KILN_API void kiln_plate_free(kiln_plate *plate);

/* Places on a plate are in texels from its top left corner: the centre of texel (i, j) is (i + 0.5, j + 0.5). */

/* Where a world position shows, and its depth along the view axis. False behind the camera or off the plate. */
KILN_API bool kiln_plate_project(const kiln_plate *plate, const double position[3], float place[2], float *depth);

typedef struct kiln_plate_surface {
    float depth; /* along the view axis */
    double position[3];
    float normal[3]; /* unit, facing the camera; zero without that layer */
    uint32_t id;     /* 0 for none */
} kiln_plate_surface;

/* The surface at a place. Depth is interpolated where four texels agree within 3%. False for the sky. */
KILN_API bool kiln_plate_surface_at(const kiln_plate *plate, float x, float y, kiln_plate_surface *surface);

/* The light to composite for. Start from kiln_plate_lighting_at(), and put the live sun in if there is one. */
typedef struct kiln_plate_lighting {
    float hour;
    kiln_plate_sun sun;
    float shadow_strength; /* how much of the traced sun a moving caster takes away, from 0 to 1 */
} kiln_plate_lighting;

/* With the sun blended between the anchors around `hour`, and full shadows. */
KILN_API kiln_plate_lighting kiln_plate_lighting_at(const kiln_plate *plate, float hour);

/* How much of the sun reaches a point, from 0 to 1, as the live shadow maps tell. */
typedef struct kiln_plate_shadow {
    float past_moving; /* past the casters that the plate leaves out */
    float past_all;    /* past those and the static ones; negative if unknown, and then the sun is not relit */
} kiln_plate_shadow;

/* Linear radiance at a place, filtered between texels. A NULL `shadow` means no moving caster and no relighting. */
KILN_API void kiln_plate_shade(const kiln_plate *plate, const kiln_plate_lighting *lighting, float x, float y,
                               const kiln_plate_shadow *shadow, float rgb[3]);

/* The same for whole rows of texels. `shadows`, which may be NULL, and `rgb` hold those rows alone, at one element
 * and three floats a texel. False, with nothing written, if the rows are not all on the plate. */
KILN_API bool kiln_plate_composite(const kiln_plate *plate, const kiln_plate_lighting *lighting, uint32_t first_row,
                                   uint32_t row_count, const kiln_plate_shadow *shadows, float *rgb);

#endif
