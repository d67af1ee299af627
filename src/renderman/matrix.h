/* 4 x 4 matrices as RenderMan writes them: points are rows, and the translation is in elements 12 to 14. */
#pragma once

#include "base/transform.h"

typedef struct matrix {
    double m[16];
} matrix;

static inline matrix matrix_scaling(double x, double y, double z) {
    return (matrix){{[0] = x, [5] = y, [10] = z, [15] = 1}};
}
static inline matrix matrix_identity(void) { return matrix_scaling(1, 1, 1); }
static inline matrix matrix_translation(double x, double y, double z) {
    return (matrix){{[0] = 1, [5] = 1, [10] = 1, [12] = x, [13] = y, [14] = z, [15] = 1}};
}
/* The axis need not be of unit length; a zero one turns nothing. */
matrix matrix_rotation(double radians, vec3 axis);
matrix matrix_from_floats(const float *elements);
matrix matrix_from_transform(const transform *t);
/* Without the last column. */
transform matrix_to_transform(const matrix *m);

/* `first`, and then `second`. */
matrix matrix_then(matrix first, matrix second);
/* Returns the determinant. When that is zero, so is `inverse`, which may be NULL. */
double matrix_invert(const matrix *m, matrix *inverse);
vec3 matrix_point(const matrix *m, vec3 p);
