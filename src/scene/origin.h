/* Where to put the point that tracing is relative to. A ray leaves a surface by a millionth of that surface's distance
 * from it, so it must lie near what is baked, whatever else the scene holds. Lengths are in metres. */
#pragma once

#include "scene/world.h"

/* Beyond this from the origin, geometry is taken for a backdrop or a stray. */
#define STRAY_DISTANCE 8192.0f

/* Keeps `usual` unless it is far from where the surfaces of some parts shade each other most. `parts` are places in
 * world.parts, or NULL for the first `count`. */
bool origin_for_parts(const world *w, const uint32_t *parts, uint32_t count, dvec3 usual, dvec3 *origin,
                      kiln_error *err);

/* The world's usual origin, unless that is far from a box in which paths start. */
dvec3 origin_for_box(const world *w, dvec3 min, dvec3 max);

enum { MOST_CLUSTERS = 64 };

/* Origins for things that lie too far apart to share one. Each thing belongs to the cluster of the nearest. */
typedef struct cluster_set {
    uint32_t count;
    dvec3 origins[MOST_CLUSTERS];
    /* Each cluster costs a hierarchy, so there may be too few. Of the places left without one: how many, and a part in
     * the neediest. */
    uint32_t unserved_count;
    const world_part *unserved;
} cluster_set;

/* For the triangles of some parts, and for what lies in a box. The first origins are those of the two above. */
bool clusters_for_parts(const world *w, const uint32_t *parts, uint32_t count, cluster_set *out, kiln_error *err);
bool clusters_for_box(const world *w, dvec3 min, dvec3 max, cluster_set *out, kiln_error *err);

/* Of items that are numbered cluster by cluster, from `starts`. */
uint32_t cluster_of_item(const uint32_t *starts, uint32_t item);
uint32_t nearest_cluster(const cluster_set *clusters, dvec3 place);
uint32_t cluster_of_triangle(const cluster_set *clusters, const mesh *of, const transform *placement,
                             uint32_t triangle);
