#include "renderman/matrix.h"

matrix matrix_rotation(double radians, vec3 axis) {
    vec3 along = v3_scale(v3_unit(axis), (float)sin(radians / 2));
    const double quaternion[4] = {along.x, along.y, along.z, v3_length(axis) > 0 ? cos(radians / 2) : 1};
    transform turn = transform_from_parts((dvec3){0}, quaternion, (dvec3){1, 1, 1});
    return matrix_from_transform(&turn);
}

matrix matrix_from_floats(const float *elements) {
    matrix result;
    for (int i = 0; i < 16; i++)
        result.m[i] = elements[i];
    return result;
}

matrix matrix_from_transform(const transform *t) {
    matrix result = matrix_identity();
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 3; column++)
            result.m[4 * row + column] = t->m[column][row];
    return result;
}

transform matrix_to_transform(const matrix *m) {
    transform result;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 3; column++)
            result.m[column][row] = m->m[4 * row + column];
    return result;
}

matrix matrix_then(matrix first, matrix second) {
    matrix product = {0};
    for (int row = 0; row < 4; row++)
        for (int k = 0; k < 4; k++)
            for (int column = 0; column < 4; column++)
                product.m[4 * row + column] += first.m[4 * row + k] * second.m[4 * k + column];
    return product;
}

static double cofactor(const matrix *m, int row, int column) {
    transform minor = {0};
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 3; c++)
            minor.m[r][c] = m->m[4 * (r + (r >= row)) + c + (c >= column)];
    return (row + column) % 2 ? -transform_determinant(&minor) : transform_determinant(&minor);
}

double matrix_invert(const matrix *m, matrix *inverse) {
    double determinant = 0;
    for (int column = 0; column < 4; column++)
        determinant += m->m[column] * cofactor(m, 0, column);
    matrix result = {0};
    for (int i = 0; inverse && determinant != 0 && i < 16; i++)
        result.m[i] = cofactor(m, i % 4, i / 4) / determinant;
    if (inverse)
        *inverse = result;
    return determinant;
}

vec3 matrix_point(const matrix *m, vec3 p) {
    double out[4];
    for (int column = 0; column < 4; column++)
        out[column] = p.x * m->m[column] + p.y * m->m[4 + column] + p.z * m->m[8 + column] + m->m[12 + column];
    return v3((float)(out[0] / out[3]), (float)(out[1] / out[3]), (float)(out[2] / out[3]));
}
