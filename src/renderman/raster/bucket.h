/* The samples of one square of the image, and drawing shaded grids into them. */
#pragma once

#include "renderman/raster/film.h"

enum { PLANE_X, PLANE_Y, PLANE_Z, PLANE_COLOR, PLANE_OPACITY = PLANE_COLOR + 3, PLANE_COUNT = PLANE_OPACITY + 3 };
enum { GRID_SLACK = 16 }; /* floats past the last plane that drawing may read */

/* x and y are in samples, and are not numbers behind the eye. */
typedef struct shaded_grid {
    uint32_t columns, rows; /* of points */
    bool is_opaque;         /* it then has no planes of opacity */
    bool is_matte;
    float shown_side; /* the sign that a drawn micropolygon's area has, or 0 for either */
    float planes[];
} shaded_grid;

static inline float *grid_plane(const shaded_grid *g, int plane) {
    return (float *)g->planes + (size_t)plane * g->columns * g->rows;
}

typedef struct bucket {
    arena memory;
    sample_block samples; /* the nearest opaque surface, until the bucket is finished */
    float near, far;
    /* The surfaces that let light through, in a list for each sample. */
    uint32_t *first_fragment, fragment_count, fragment_capacity;
    struct fragment *fragments;
} bucket;

/* For areas of up to `capacity` samples. Release it even after a failure. */
bool bucket_start(bucket *b, size_t capacity, float near, float far, kiln_error *err);
void bucket_release(bucket *b);
void bucket_clear(bucket *b, int_box area);
/* Whether opaque surfaces nearer than `depth` cover all of the box that lies in the bucket. */
bool bucket_hides(const bucket *b, int_box box, float depth);
bool bucket_draw(bucket *b, const shaded_grid *g, kiln_error *err);
/* Lays the fragments over the opaque surfaces. */
void bucket_finish(bucket *b);
