/* Symmetric positive definite systems on a mesh's vertices, solved by a Cholesky factor kept near the diagonal. */
#pragma once

#include "base/arena.h"

typedef struct envelope {
    uint32_t order;
    uint32_t *row_of; /* per vertex */
    uint32_t *first;  /* per row: its first column that is kept */
    size_t *base;     /* per row: entry (row, column) is values[base[row] + column] */
    double *values;
    size_t size;
    double work; /* multiplications that factoring takes */
} envelope;

/* Numbers the vertices of connected triangles so that neighbours are close. Allocates no values, so that the caller
 * can weigh `work` first. */
bool envelope_plan(const uint32_t *corners, uint32_t triangle_count, uint32_t vertex_count, arena *memory,
                   envelope *out, kiln_error *err);

/* The entry of two vertices of one triangle, once `values` holds `size` zeros. */
static inline double *envelope_entry(const envelope *m, uint32_t a, uint32_t b) {
    uint32_t i = m->row_of[a], j = m->row_of[b];
    return i > j ? &m->values[m->base[i] + j] : &m->values[m->base[j] + i];
}

/* False when the matrix is not positive definite. */
bool envelope_factor(const envelope *m);
/* Replaces two right-hand sides, ordered by row, by their solutions. */
void envelope_solve(const envelope *m, double *x, double *y);
