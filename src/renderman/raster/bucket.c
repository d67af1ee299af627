#include "renderman/raster/bucket.h"

#include "renderman/box.h"
#include "renderman/lanes.h"

#include <stdlib.h>

enum { QUADS = 8 }; /* micropolygons that are tested at once */

/* Samples lie a little off their centres, so that none falls exactly on an edge of a regular grid and counts twice. */
static const float SAMPLE_X = 0.5f + 0x1p-10f, SAMPLE_Y = 0.5f + 0x1p-11f;

/* Numbered from 1, nearest last. */
typedef struct fragment {
    uint32_t next;
    float depth;
    vec3 color, opacity;
    bool is_matte;
} fragment;

bool bucket_start(bucket *b, size_t capacity, float near, float far, kiln_error *err) {
    *b = (bucket){.near = near, .far = far};
    b->samples.rgba = arena_alloc(&b->memory, capacity, sizeof *b->samples.rgba, err);
    b->samples.depth = ARENA_NEW(&b->memory, float, capacity, err);
    b->first_fragment = ARENA_NEW(&b->memory, uint32_t, capacity, err);
    return b->samples.rgba && b->samples.depth && b->first_fragment;
}

void bucket_release(bucket *b) {
    free(b->fragments);
    arena_release(&b->memory);
}

static size_t sample_count(const bucket *b) {
    const int_box *area = &b->samples.area;
    return (size_t)(area->high[0] - area->low[0]) * (size_t)(area->high[1] - area->low[1]);
}

VECTOR_CLONES void bucket_clear(bucket *b, int_box area) {
    b->samples.area = area;
    size_t count = sample_count(b);
    float *depth = b->samples.depth, far = b->far;
    memset(b->samples.rgba, 0, count * sizeof *b->samples.rgba);
    for (size_t i = 0; i < count; i++)
        depth[i] = far;
}

VECTOR_CLONES bool bucket_hides(const bucket *b, int_box box, float depth) {
    const int_box *area = &b->samples.area;
    int32_t left = MAX(box.low[0], area->low[0]), count = MIN(box.high[0], area->high[0]) - left;
    for (int32_t y = MAX(box.low[1], area->low[1]); y < MIN(box.high[1], area->high[1]); y++) {
        const float *row = b->samples.depth + (y - area->low[1]) * (area->high[0] - area->low[0]) + left - area->low[0];
        uint32_t open = 0;
        for (int32_t x = 0; x < count; x++)
            open |= row[x] >= depth;
        if (open)
            return false;
    }
    return true;
}

/* Neighbouring micropolygons of one row, and the samples of the bucket that each may cover. */
typedef struct quad_group {
    size_t first;                   /* the point at the first one's first corner */
    float x[4][QUADS], y[4][QUADS]; /* relative to sample (0, 0); in the order (0,0), (1,0), (0,1), (1,1) */
    int32_t left[QUADS], top[QUADS], width[QUADS], height[QUADS];
    int32_t widest, tallest;
} quad_group;

/* Where each micropolygon covers one sample: the weights of its four corners. */
typedef struct coverage {
    float weights[4][QUADS];
    int32_t sample[QUADS];
    uint32_t covered; /* a bit for each */
} coverage;

static inline void load_group(const bucket *b, const shaded_grid *g, size_t first, int32_t count, quad_group *q) {
    const int_box *area = &b->samples.area;
    const float *x = grid_plane(g, PLANE_X) + first, *y = grid_plane(g, PLANE_Y) + first;
    float origin_x = (float)area->low[0] + SAMPLE_X, columns = (float)(area->high[0] - area->low[0]);
    float origin_y = (float)area->low[1] + SAMPLE_Y, rows = (float)(area->high[1] - area->low[1]);
    size_t below = g->columns;
    int32_t widest = 0, tallest = 0;
#pragma omp simd reduction(max : widest, tallest)
    for (int32_t k = 0; k < QUADS; k++) {
        float x0 = q->x[0][k] = x[k] - origin_x, x1 = q->x[1][k] = x[k + 1] - origin_x;
        float x2 = q->x[2][k] = x[below + (size_t)k] - origin_x, x3 = q->x[3][k] = x[below + (size_t)k + 1] - origin_x;
        float y0 = q->y[0][k] = y[k] - origin_y, y1 = q->y[1][k] = y[k + 1] - origin_y;
        float y2 = q->y[2][k] = y[below + (size_t)k] - origin_y, y3 = q->y[3][k] = y[below + (size_t)k + 1] - origin_y;
        int32_t left = (int32_t)clampf(minf(minf(x0, x1), minf(x2, x3)) + 0.999f, 0, columns);
        int32_t top = (int32_t)clampf(minf(minf(y0, y1), minf(y2, y3)) + 0.999f, 0, rows);
        int32_t width = (int32_t)clampf(maxf(maxf(x0, x1), maxf(x2, x3)) + 1, 0, columns) - left;
        int32_t height = (int32_t)clampf(maxf(maxf(y0, y1), maxf(y2, y3)) + 1, 0, rows) - top;
        bool drawn = (k < count) & (width > 0) & (height > 0) & (fabsf(x0 + x1 + x2 + x3) < INFINITY);
        q->left[k] = left, q->top[k] = top;
        q->width[k] = width = drawn ? width : 0;
        q->height[k] = height = drawn ? height : 0;
        widest = MAX(widest, width), tallest = MAX(tallest, height);
    }
    q->first = first, q->widest = widest, q->tallest = tallest;
}

/* Each edge's area is worked out from its two ends alone, so the micropolygons on either side agree about it. */
static inline void test_samples(const quad_group *q, int32_t dx, int32_t dy, int32_t row_length, float shown_side,
                                coverage *c) {
    uint32_t covered = 0;
#pragma omp simd reduction(| : covered)
    for (int32_t k = 0; k < QUADS; k++) {
        int32_t column = q->left[k] + dx, row = q->top[k] + dy;
        float x0 = q->x[0][k] - (float)column, x1 = q->x[1][k] - (float)column, x2 = q->x[2][k] - (float)column;
        float y0 = q->y[0][k] - (float)row, y1 = q->y[1][k] - (float)row, y2 = q->y[2][k] - (float)row;
        float x3 = q->x[3][k] - (float)column, y3 = q->y[3][k] - (float)row;
        float first = x0 * y1 - y0 * x1, second = x1 * y3 - y1 * x3, diagonal = x3 * y0 - y3 * x0;
        float third = x3 * y2 - y3 * x2, fourth = x2 * y0 - y2 * x0, sum_a = first + second + diagonal;
        bool in_a = (minf(minf(first * sum_a, second * sum_a), diagonal * sum_a) >= 0) & (sum_a != 0);
        float w0 = in_a ? second : third, middle = in_a ? diagonal : -diagonal, w3 = in_a ? first : fourth;
        float sum = w0 + middle + w3, scale = 1 / sum;
        w0 *= scale, middle *= scale, w3 *= scale;
        c->weights[0][k] = w0, c->weights[1][k] = in_a ? middle : 0, c->weights[2][k] = in_a ? 0 : middle,
        c->weights[3][k] = w3;
        c->sample[k] = row * row_length + column;
        covered |= (uint32_t)((w0 >= 0) & (middle >= 0) & (w3 >= 0) & (sum * shown_side >= 0) & (dx < q->width[k]) &
                              (dy < q->height[k]))
                   << k;
    }
    c->covered = covered;
}

/* From the first corner, so that a flat colour stays exactly itself. */
static inline void interpolate(const shaded_grid *g, const quad_group *q, const coverage *c, int plane, float *out) {
    const float *top = grid_plane(g, plane) + q->first, *bottom = top + g->columns;
    EACH_LANE
    for (int k = 0; k < QUADS; k++)
        out[k] = top[k] + c->weights[1][k] * (top[k + 1] - top[k]) + c->weights[2][k] * (bottom[k] - top[k]) +
                 c->weights[3][k] * (bottom[k + 1] - top[k]);
}

static bool add_fragment(bucket *b, int32_t sample, fragment made, kiln_error *err) {
    if (b->fragment_count + 1 >= b->fragment_capacity) {
        size_t capacity = 2 * (size_t)b->fragment_capacity + 1024;
        fragment *larger = capacity < UINT32_MAX ? realloc(b->fragments, capacity * sizeof *larger) : NULL;
        if (!larger)
            return fail(err, KILN_OUT_OF_MEMORY, "out of memory for the layers of see-through surfaces");
        b->fragments = larger, b->fragment_capacity = (uint32_t)capacity;
    }
    uint32_t *link = &b->first_fragment[sample];
    while (*link && b->fragments[*link].depth > made.depth)
        link = &b->fragments[*link].next;
    made.next = *link;
    b->fragments[ *link = ++b->fragment_count] = made;
    return true;
}

static inline bool draw_samples(bucket *b, const shaded_grid *g, const quad_group *q, const coverage *c,
                                kiln_error *err) {
    float values[PLANE_COUNT][QUADS], *depths = b->samples.depth, near = b->near, alpha = !g->is_matte;
    for (int plane = PLANE_Z; plane < PLANE_OPACITY; plane++)
        interpolate(g, q, c, plane, values[plane]);
    for (int plane = PLANE_OPACITY; !g->is_opaque && plane < PLANE_COUNT; plane++)
        interpolate(g, q, c, plane, values[plane]);
    for (uint32_t bits = c->covered; bits; bits &= bits - 1) {
        int k = __builtin_ctz(bits);
        int32_t sample = c->sample[k];
        float depth = values[PLANE_Z][k];
        if (!(depth < depths[sample] && depth >= near))
            continue;
        vec3 color = v3(values[PLANE_COLOR][k], values[PLANE_COLOR + 1][k], values[PLANE_COLOR + 2][k]);
        if (g->is_opaque) {
            float *rgba = b->samples.rgba[sample];
            depths[sample] = depth;
            rgba[0] = color.x, rgba[1] = color.y, rgba[2] = color.z, rgba[3] = alpha;
            continue;
        }
        vec3 opacity = v3(values[PLANE_OPACITY][k], values[PLANE_OPACITY + 1][k], values[PLANE_OPACITY + 2][k]);
        if (!add_fragment(b, sample, (fragment){0, depth, color, v3_saturate(opacity), g->is_matte}, err))
            return false;
    }
    return true;
}

VECTOR_CLONES bool bucket_draw(bucket *b, const shaded_grid *g, kiln_error *err) {
    int32_t row_length = b->samples.area.high[0] - b->samples.area.low[0];
    for (size_t row = 0; row + 1 < g->rows; row++)
        for (uint32_t column = 0; column + 1 < g->columns; column += QUADS) {
            quad_group q;
            load_group(b, g, row * g->columns + column, (int32_t)(g->columns - 1 - column), &q);
            for (int32_t dy = 0; dy < q.tallest; dy++)
                for (int32_t dx = 0; dx < q.widest; dx++) {
                    coverage c;
                    test_samples(&q, dx, dy, row_length, g->shown_side, &c);
                    if (c.covered && !draw_samples(b, g, &q, &c, err))
                        return false;
                }
        }
    return true;
}

void bucket_finish(bucket *b) {
    for (size_t i = 0, count = b->fragment_count ? sample_count(b) : 0; i < count; i++) {
        float *rgba = b->samples.rgba[i];
        vec3 color = v3_from(rgba), alpha = v3_all(rgba[3]);
        for (uint32_t at = b->first_fragment[i]; at; at = b->fragments[at].next) {
            const fragment *f = &b->fragments[at];
            if (f->depth > b->samples.depth[i])
                continue;
            vec3 through = v3_sub(v3_all(1), f->opacity);
            color = v3_add(f->color, v3_mul(through, color));
            alpha = v3_madd(v3_mul(through, alpha), f->opacity, !f->is_matte);
            b->samples.depth[i] = f->depth;
        }
        v3_store(color, rgba);
        rgba[3] = v3_sum(alpha) / 3;
        b->first_fragment[i] = 0;
    }
    b->fragment_count = 0;
}
