/* With every triangle wound the same way, shared edges cancel, and the outline that is left winds around each place
 * once for every triangle over it. Lines across each band between the outline's corners measure the excess. */
#include "unwrap/overlap.h"

#include "base/sort.h"
#include "kernel/material.h"
#include "unwrap/plane.h"
#include "unwrap/weld.h"

#include <stdlib.h>

/* Bands are merged to keep within these, which is finer than any lightmap's texels. */
enum { MOST_BANDS = 16384, LINES_PER_EDGE = 8, CROSSINGS_PER_EDGE = 16, SPARE_CROSSINGS = 1 << 20 };

typedef struct outline_edge {
    vec2 top, bottom;
    int32_t turn;
} outline_edge;

typedef struct outline {
    uint32_t count;
    outline_edge *edges;
    double area, travel; /* the triangles' area, and the sum of the edges' heights */
} outline;

typedef struct crossing {
    double x;
    uint32_t edge;
} crossing;

static bool trace_outline(const vec2 *corners, uint32_t triangle_count, arena *memory, outline *out, kiln_error *err) {
    vec2 *wound = ARENA_NEW(memory, vec2, 3 * (size_t)triangle_count, err);
    if (!wound)
        return false;
    uint32_t count = 0;
    for (const vec2 *p = corners; p < corners + 3 * (size_t)triangle_count; p += 3) {
        double area = signed_area(p[0], p[1], p[2]);
        for (int k = 0; k < 3 && area != 0; k++)
            wound[count++] = p[area > 0 ? k : 2 - k];
        out->area += fabs(area);
    }
    welding points;
    const uint32_t *twins =
        weld(wound, count, 2, memory, &points, err) ? find_twins(points.number, count, NULL, NULL, memory, err) : NULL;
    if (!twins || !(out->edges = ARENA_NEW(memory, outline_edge, count, err)))
        return false;
    for (uint32_t c = 0; c < count; c++) {
        vec2 a = wound[c], b = wound[next_corner(c)];
        if (twins[c] != K_NONE || a.y == b.y)
            continue;
        out->edges[out->count++] = a.y < b.y ? (outline_edge){a, b, -1} : (outline_edge){b, a, 1};
        out->travel += fabsf(a.y - b.y);
    }
    return true;
}

static int by_top(const void *a, const void *b) {
    float first = ((const outline_edge *)a)->top.y, second = ((const outline_edge *)b)->top.y;
    return (first > second) - (first < second);
}

static int by_x(const void *a, const void *b) {
    double first = ((const crossing *)a)->x, second = ((const crossing *)b)->x;
    return (first > second) - (first < second);
}

typedef struct sweep {
    const outline *shape;
    uint32_t entered, crossing_count;
    crossing *crossings;
} sweep;

/* The length of the line at `y` that is covered again. Lines must come in order. */
static double excess_along(sweep *line, double y) {
    const outline_edge *edges = line->shape->edges;
    for (; line->entered < line->shape->count && edges[line->entered].top.y <= y; line->entered++)
        line->crossings[line->crossing_count++].edge = line->entered;
    uint32_t count = 0;
    bool sorted = true;
    for (uint32_t i = 0; i < line->crossing_count; i++) {
        const outline_edge *e = &edges[line->crossings[i].edge];
        if (e->bottom.y <= y)
            continue;
        double x = e->top.x + ((double)e->bottom.x - e->top.x) * (y - e->top.y) / ((double)e->bottom.y - e->top.y);
        sorted &= count == 0 || line->crossings[count - 1].x <= x;
        line->crossings[count++] = (crossing){x, line->crossings[i].edge};
    }
    line->crossing_count = count;
    if (!sorted)
        qsort(line->crossings, count, sizeof *line->crossings, by_x);
    double excess = 0;
    int32_t layers = 0;
    for (uint32_t i = 0; i + 1 < count; i++) {
        layers += edges[line->crossings[i].edge].turn;
        excess += MAX(layers - 1, 0) * (line->crossings[i + 1].x - line->crossings[i].x);
    }
    return excess;
}

static bool sweep_outline(const outline *shape, double allowed, arena *memory, bool *overlaps, kiln_error *err) {
    size_t level_count = 2 * (size_t)shape->count;
    float *levels = ARENA_NEW(memory, float, level_count, err);
    sweep line = {.shape = shape, .crossings = ARENA_NEW(memory, crossing, shape->count, err)};
    if (!levels || !line.crossings)
        return false;
    for (size_t i = 0; i < shape->count; i++)
        levels[2 * i] = shape->edges[i].top.y, levels[2 * i + 1] = shape->edges[i].bottom.y;
    qsort(levels, level_count, sizeof *levels, compare_floats);
    qsort(shape->edges, shape->count, sizeof *shape->edges, by_top);
    double top = levels[0], excess = 0;
    double least_band = fmax((levels[level_count - 1] - top) / MOST_BANDS,
                             shape->travel / ((double)CROSSINGS_PER_EDGE * shape->count + SPARE_CROSSINGS));
    double line_spacing = fmax((levels[level_count - 1] - top) / (LINES_PER_EDGE * (double)shape->count), least_band);
    for (size_t i = 1; i < level_count && excess <= allowed; i++) {
        double band = levels[i] - top;
        if (band < least_band)
            continue;
        int lines = 2 + (int)(band / line_spacing);
        for (int k = 0; k < lines; k++)
            excess += excess_along(&line, top + band * (k + 0.1) / (lines - 0.8)) * band / lines;
        top = levels[i];
    }
    *overlaps = excess > allowed;
    return true;
}

bool find_overlap(const vec2 *corners, uint32_t triangle_count, double tolerance, bool *overlaps, kiln_error *err) {
    *overlaps = false;
    if (triangle_count < 2)
        return true;
    arena scratch = {0};
    outline shape = {0};
    bool ok = trace_outline(corners, triangle_count, &scratch, &shape, err) &&
              (!shape.count || sweep_outline(&shape, tolerance * shape.area, &scratch, overlaps, err));
    arena_release(&scratch);
    return ok;
}
