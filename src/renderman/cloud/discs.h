/* Occlusion and bounced light from a point cloud whose points are taken as one-sided discs. */
#pragma once

#include "renderman/cloud/points.h"

typedef struct disc_tree {
    const point_cloud *cloud;
    const kiln_cloud_channel *area, *radiosity; /* either may be NULL */
    uint32_t cluster_count;
    struct disc_cluster *clusters; /* of the nodes before `cluster_count` */
} disc_tree;

/* Borrows the cloud and its layout. */
bool disc_tree_build(arena *memory, const point_cloud *cloud, const cloud_layout *layout, disc_tree *tree,
                     kiln_error *err);

typedef struct disc_query {
    vec3 position, normal; /* a unit normal */
    float bias, max_distance;
    float max_solid_angle; /* a cluster that looks smaller stands in for its discs */
} disc_query;

typedef struct disc_sum {
    float occlusion; /* from 0 to 1 */
    vec3 light;
} disc_sum;

disc_sum disc_tree_sum(const disc_tree *tree, const disc_query *query);
