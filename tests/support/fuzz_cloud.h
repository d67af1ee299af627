/* What the fuzzers of point clouds and of brickmaps share. */
#pragma once

#include "fuzz_folder.h"

#include <kiln/cloud.h>

/* Looks a file up all over its box. Returns whether it opens. */
static inline bool look_through(const char *path) {
    kiln_error err = {0};
    kiln_cloud *cloud = kiln_cloud_open(path, &err);
    fuzz_require(cloud || err.message[0]);
    if (!cloud)
        return false;
    const kiln_cloud_info *info = kiln_cloud_describe(cloud);
    for (int i = 0; i < 27; i++) {
        kiln_cloud_query query = {
            .normal = {0, 0, (float)(i % 3 - 1)}, .radius = 0.003f * (float)i, .radius_scale = (float)(i % 5)};
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= 3)
            query.position[axis] = info->min[axis] + (info->max[axis] - info->min[axis]) * (float)(rest % 3) / 2;
        float values[1024];
        kiln_cloud_lookup(cloud, &query, 1, values, NULL, NULL);
    }
    kiln_cloud_close(cloud);
    return true;
}
