#include "scene/degenerate.h"

#include <float.h>

static const double LEAST_CROSS = 1e-14;

static dvec3 placed_edge(const transform *t, vec3 from, vec3 to) {
    double x = (double)to.x - from.x, y = (double)to.y - from.y, z = (double)to.z - from.z;
    return (dvec3){t->m[0][0] * x + t->m[0][1] * y + t->m[0][2] * z, t->m[1][0] * x + t->m[1][1] * y + t->m[1][2] * z,
                   t->m[2][0] * x + t->m[2][1] * y + t->m[2][2] * z};
}

static double cross_length(const mesh *geometry, const uint32_t corners[3], const transform *placement) {
    const vec3 *at = geometry->positions;
    dvec3 a = placed_edge(placement, at[corners[0]], at[corners[1]]);
    dvec3 b = placed_edge(placement, at[corners[0]], at[corners[2]]);
    dvec3 cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return sqrt(cross.x * cross.x + cross.y * cross.y + cross.z * cross.z);
}

/* No area shrinks by more than this factor: the determinant over a bound on the greatest stretch. */
static double least_area_scale(const transform *t) {
    double squares = 0;
    for (int i = 0; i < 9; i++)
        squares += t->m[i / 3][i % 3] * t->m[i / 3][i % 3];
    return squares > 0 ? fabs(transform_determinant(t)) / sqrt(squares) : 0;
}

/* Returns `geometry` or `like`, which may be NULL, when the result equals one of them. */
static const mesh *keep_from(const mesh *geometry, const transform *placement, double threshold, const mesh *like,
                             double *least_kept, arena *memory, kiln_error *err) {
    arena scratch = {0};
    uint32_t *kept = ARENA_NEW(&scratch, uint32_t, (size_t)geometry->triangle_count * 3, err);
    if (!kept)
        return NULL;
    mesh result = *geometry;
    result.triangle_count = 0;
    result.indices = kept;
    *least_kept = DBL_MAX;
    for (size_t i = 0; i < geometry->triangle_count; i++) {
        double length = cross_length(geometry, geometry->indices + 3 * i, placement);
        if (length < threshold)
            continue;
        *least_kept = MIN(*least_kept, length);
        memcpy(kept + 3 * (size_t)result.triangle_count++, geometry->indices + 3 * i, 3 * sizeof *kept);
    }
    bool is_whole = result.triangle_count == geometry->triangle_count;
    if (is_whole || (like && like->triangle_count == result.triangle_count &&
                     memcmp(like->indices, kept, (size_t)result.triangle_count * 3 * sizeof *kept) == 0)) {
        arena_release(&scratch);
        return is_whole ? geometry : like;
    }
    arena_adopt(memory, &scratch);
    return arena_copy(memory, &result, sizeof result, err);
}

const mesh *without_degenerate(const mesh *geometry, const transform *placement, degenerate_memo *memo, arena *memory,
                               kiln_error *err) {
    transform identity = transform_identity();
    if (!memo->with_area)
        memo->with_area = keep_from(geometry, &identity, DBL_MIN, NULL, &memo->least_cross, memory, err);
    if (!memo->with_area || memo->least_cross * least_area_scale(placement) >= LEAST_CROSS)
        return memo->with_area;
    double least_kept;
    memo->latest = keep_from(memo->with_area, placement, LEAST_CROSS, memo->latest, &least_kept, memory, err);
    return memo->latest;
}
