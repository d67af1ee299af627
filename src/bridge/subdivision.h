/* Catmull-Clark limit surfaces, through OpenSubdiv. Threads may evaluate one surface at once. */
#pragma once

#ifdef __cplusplus
#include <kiln/common.h>
extern "C" {
#endif

#include "base/error.h"

enum { SUBDIVISION_HIGHEST_VALENCE = 512 };

typedef enum subdivision_boundary { BOUNDARY_FREE, BOUNDARY_EDGES_AND_CORNERS, BOUNDARY_EDGES } subdivision_boundary;

/* Every index is in range. A sharpness of 10 or more is infinite. */
typedef struct subdivision_tags {
    subdivision_boundary boundary;
    uint32_t crease_count, corner_count, hole_count;
    int (*creases)[2], *corners, *holes;
    float *crease_sharpness, *corner_sharpness;
} subdivision_tags;

typedef struct subdivision subdivision;

/* `starts` has the first corner of each face, and then the number of corners. NULL on failure. */
subdivision *subdivision_create(uint32_t face_count, const uint32_t *starts, const uint32_t *vertices,
                                uint32_t vertex_count, const subdivision_tags *tags, kiln_error *err);
void subdivision_free(subdivision *surface);
/* Holes have none, nor do faces at a free boundary. */
bool subdivision_has_surface(const subdivision *surface, uint32_t face);

/* One thread's last face. It must not outlive a surface that it was used with. */
typedef struct subdivision_cursor subdivision_cursor;
void subdivision_cursor_free(subdivision_cursor *cursor);

/* Places on a four-sided face, or on the quarter of another face that lies at `corner`. */
typedef struct subdivision_samples {
    uint32_t face, corner, count;
    const float *u, *v;
    float *const *value, *const *du, *const *dv; /* an array for each float; the last two may both be NULL */
} subdivision_samples;

/* `values` has `width` floats for each vertex. `*cursor` starts as NULL. */
bool subdivision_evaluate(const subdivision *surface, subdivision_cursor **cursor, const float *values, uint32_t width,
                          const subdivision_samples *samples, kiln_error *err);

#ifdef __cplusplus
}
#endif
