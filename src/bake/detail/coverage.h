/* Which texels a part's triangles cover, and which point of the part each texel shows. */
#pragma once

#include "bake/detail/parts.h"
#include "image/raster.h"

typedef enum uv_verdict { UVS_UNIQUE, UVS_MISSING, UVS_OUTSIDE, UVS_REPEAT, UVS_TOO_SMALL } uv_verdict;

/* Judges the part's UVs, and sets its crop if they are unique. */
bool detail_judge_uvs(detail_input *input, uint32_t padding, uv_verdict *verdict, kiln_error *err);

typedef struct surface_point {
    uint32_t triangle;
    float weights[2]; /* of its second and third corners */
} surface_point;

/* Fills `points` with a surface_point for each texel of the crop. Padding repeats the point of a covered texel. */
bool detail_locate(const detail_input *input, uint32_t padding, arena *memory, raster_image *points, kiln_error *err);
