/* Whether a model's own TEXCOORD_1 can hold a lightmap. */
#pragma once

#include "unwrap/layout.h"

typedef struct uv_verdict {
    const char *fault; /* NULL when they are valid; else it reads like "overlaps itself" */
    float side;        /* the length in metres that the unit square stands for */
    float fill;        /* the share of that square that is covered */
} uv_verdict;

/* Judges the `own_uvs` of several parts as one set: all there, inside 0 to 1, with area, and without overlap. */
bool judge_own_uvs(const layout_part *const *parts, uint32_t count, uv_verdict *verdict, kiln_error *err);
