/* The named cubic bases of patches and of spline(). */
#pragma once

#include "base/error.h"

typedef struct cubic_basis {
    float m[16];   /* a row for each power of the parameter, from the third down; a column for each control point */
    uint32_t step; /* control points from one span to the next */
} cubic_basis;

/* NULL, with an error, for an unknown name. */
const cubic_basis *cubic_basis_named(const char *name, kiln_error *err);
