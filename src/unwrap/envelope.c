#include "unwrap/envelope.h"

#include "kernel/material.h"
#include "unwrap/weld.h"

typedef struct vertex_graph {
    uint32_t *start, *neighbours;
} vertex_graph;

static bool link_vertices(const uint32_t *corners, uint32_t corner_count, uint32_t vertex_count, arena *memory,
                          vertex_graph *graph, kiln_error *err) {
    graph->start = ARENA_NEW(memory, uint32_t, (size_t)vertex_count + 2, err);
    graph->neighbours = ARENA_NEW(memory, uint32_t, 2 * (size_t)corner_count, err);
    if (!graph->start || !graph->neighbours)
        return false;
    for (uint32_t c = 0; c < corner_count; c++)
        graph->start[corners[c] + 2] += 2;
    for (uint32_t v = 0; v < vertex_count; v++)
        graph->start[v + 2] += graph->start[v + 1];
    for (uint32_t c = 0; c < corner_count; c++) {
        graph->neighbours[graph->start[corners[c] + 1]++] = corners[next_corner(c)];
        graph->neighbours[graph->start[corners[c] + 1]++] = corners[previous_corner(c)];
    }
    return true;
}

/* Gives rows in reverse breadth-first order from `root`, and returns the vertex that is reached last. */
static uint32_t number_from(const vertex_graph *graph, uint32_t root, uint32_t *queue, const envelope *m) {
    memset(m->row_of, 0xff, m->order * sizeof *m->row_of);
    uint32_t count = 0;
    queue[count++] = root;
    m->row_of[root] = m->order - 1;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t n = graph->start[queue[i]]; n < graph->start[queue[i] + 1]; n++)
            if (m->row_of[graph->neighbours[n]] == K_NONE) {
                queue[count++] = graph->neighbours[n];
                m->row_of[graph->neighbours[n]] = m->order - count;
            }
    return queue[count - 1];
}

bool envelope_plan(const uint32_t *corners, uint32_t triangle_count, uint32_t vertex_count, arena *memory,
                   envelope *out, kiln_error *err) {
    *out = (envelope){.order = vertex_count,
                      .row_of = ARENA_NEW(memory, uint32_t, vertex_count, err),
                      .first = ARENA_NEW(memory, uint32_t, vertex_count, err),
                      .base = ARENA_NEW(memory, size_t, vertex_count, err)};
    uint32_t *queue = ARENA_NEW(memory, uint32_t, vertex_count, err);
    vertex_graph graph;
    if (!out->row_of || !out->first || !out->base || !queue ||
        !link_vertices(corners, 3 * triangle_count, vertex_count, memory, &graph, err))
        return false;
    number_from(&graph, number_from(&graph, 0, queue, out), queue, out); /* from a far end the fronts are narrow */
    for (uint32_t row = 0; row < vertex_count; row++) {
        uint32_t v = queue[vertex_count - 1 - row], first = row;
        for (uint32_t n = graph.start[v]; n < graph.start[v + 1]; n++)
            first = MIN(first, out->row_of[graph.neighbours[n]]);
        out->first[row] = first;
        out->base[row] = out->size - first;
        out->size += row - first + 1;
        out->work += 0.5 * (row - first) * (row - first);
    }
    return true;
}

/* Four running sums, in a fixed order, let the compiler use vectors without changing the result. */
static inline double dot(const double *a, const double *b, uint32_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The diagonal is left holding reciprocals. */
VECTOR_CLONES bool envelope_factor(const envelope *m) {
    for (uint32_t i = 0; i < m->order; i++) {
        double *row = m->values + m->base[i];
        for (uint32_t j = m->first[i]; j < i; j++) {
            const double *above = m->values + m->base[j];
            uint32_t from = MAX(m->first[i], m->first[j]);
            row[j] = (row[j] - dot(row + from, above + from, j - from)) * above[j];
        }
        double pivot = row[i] - dot(row + m->first[i], row + m->first[i], i - m->first[i]);
        if (!(pivot > 0))
            return false;
        row[i] = 1 / sqrt(pivot);
    }
    return true;
}

VECTOR_CLONES void envelope_solve(const envelope *m, double *restrict x, double *restrict y) {
    for (uint32_t i = 0; i < m->order; i++) {
        const double *row = m->values + m->base[i];
        uint32_t from = m->first[i];
        x[i] = (x[i] - dot(row + from, x + from, i - from)) * row[i];
        y[i] = (y[i] - dot(row + from, y + from, i - from)) * row[i];
    }
    for (uint32_t i = m->order; i-- > 0;) {
        const double *row = m->values + m->base[i];
        double solved_x = x[i] *= row[i], solved_y = y[i] *= row[i];
        for (size_t j = m->first[i]; j < i; j++) {
            x[j] -= row[j] * solved_x;
            y[j] -= row[j] * solved_y;
        }
    }
}
