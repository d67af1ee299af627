/* Where two charts, of one mesh or of two, meet in a surface that looks continuous. */
#pragma once

#include "bake/lightmap/samples.h"

/* One point of a seam, as the bilinear taps on each of its sides. */
typedef struct stitch {
    uint32_t samples[2][4];
    float weights[2][4];
    float length; /* of seam that it stands for, in texels */
} stitch;

typedef struct stitch_list {
    size_t count;
    stitch *items;
} stitch_list;

/* Creases, and seams with a wall on them, get none. */
bool find_stitches(bake_run *run, const layout *l, const sample_set *samples, arena *memory, stitch_list *stitches,
                   kiln_error *err);
