/* Prerendered props: an atlas of views that stands in for a distant mesh. */
#ifndef KILN_READ_PROPS_H
#define KILN_READ_PROPS_H

#include <kiln/read/source.h>

/* How the views surround the prop, and how they lie in the atlas. */
typedef struct kiln_prop_layout {
    float center[3], radius; /* of the bounding sphere, where the prop was baked */
    uint32_t frames_per_side, atlas_size;
    bool hemisphere;
} kiln_prop_layout;

typedef struct kiln_prop_geometry {
    float normal[3]; /* zero where nothing is seen */
    float distance;  /* from the frame's eye; infinity where nothing is seen */
} kiln_prop_geometry;

/* One prop, checked. It is read-only, so any number of threads may use it. Atlas rows run from the top. */
typedef struct kiln_prop {
    const char *name;
    kiln_prop_layout layout;
    uint32_t sample_count, seed;
    uint32_t anchor_count;
    const float *anchors;               /* hours */
    const kiln_prop_geometry *geometry; /* [row][column] */
    /* For each anchor, half floats as [row][column][RGBA]: radiance times coverage, then coverage. */
    const uint16_t *const *radiance;
} kiln_prop;

/* Checks every byte. Keeps nothing of `source`. On failure, returns NULL and fills `err`. */
KILN_API kiln_prop *kiln_prop_open(const kiln_source *source, kiln_error *err);
KILN_API void kiln_prop_free(kiln_prop *prop);

/* Writes the radiance atlas at any hour into `texels`, which holds 4 * atlas_size * atlas_size half floats. */
KILN_API void kiln_prop_radiance_at(const kiln_prop *prop, float hour, uint16_t *texels);

/* A frame's camera: unit axes, an eye at center + 3 * radius * toward_eye, and a half angle whose tangent is 1/3. */
typedef struct kiln_prop_camera {
    float toward_eye[3], right[3], up[3];
} kiln_prop_camera;

KILN_API kiln_prop_camera kiln_prop_frame(const kiln_prop_layout *layout, uint32_t column, uint32_t row);

/* Three frames, and weights that add up to 1. */
typedef struct kiln_prop_views {
    uint32_t column[3], row[3];
    float weight[3];
} kiln_prop_views;

/* The frames to blend for an eye in the direction `toward_eye` from the centre, which need not be of unit length. */
KILN_API kiln_prop_views kiln_prop_select_views(const kiln_prop_layout *layout, const float toward_eye[3]);

typedef struct kiln_prop_pixel {
    float radiance[3], coverage; /* the radiance is already multiplied by the coverage */
    float normal[3], distance;   /* along the ray; zero and infinity where the coverage is 0 */
} kiln_prop_pixel;

/* Draws one pixel of the impostor: what a ray from `eye` sees. Both are in the space that the prop was baked in, and
 * `direction` need not be of unit length. A zero direction, or input that is not finite, sees nothing. */
KILN_API kiln_prop_pixel kiln_prop_sample(const kiln_prop *prop, const float eye[3], const float direction[3],
                                          float hour);

/* The share of pixels that the mesh keeps: 1 up close, falling to 0 over `width` metres about `switch_distance`. */
KILN_API float kiln_mesh_fraction(float distance, float switch_distance, float width);
/* Whether the mesh draws this pixel. The impostor draws exactly the others. */
KILN_API bool kiln_lod_keep(uint32_t x, uint32_t y, uint32_t object_id, float mesh_fraction);

#endif
