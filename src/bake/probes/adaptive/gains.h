/* What splitting each leaf would gain. Areas are in units squared. */
#pragma once

#include "bake/probes/adaptive/error.h"

/* Of a leaf's surfaces, each times its importance. */
typedef struct seen_areas {
    float all, indoors;
} seen_areas;

seen_areas seen_area(const octree *tree, const voxel *v);

/* Fits the probes, and sets what each leaf keeps of its errors, but for `is_settled`. */
bool find_gains(fitting *f, kiln_error *err);
