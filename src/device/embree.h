/* A thin layer over Embree: watertight triangle scenes, and single rays from any thread. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

#include <embree3/rtcore.h>

/* Builds with as many threads as OpenMP is set to. Free it with rtcReleaseDevice(). NULL on failure. */
RTCDevice embree_open(kiln_error *err);
/* Fails if Embree has met an error since the last check. */
bool embree_check(RTCDevice embree, kiln_error *err);

/* Borrowed until the scene is released. The 16 bytes from each vertex on must be readable. */
typedef struct embree_triangles {
    const void *vertices, *indices; /* three floats, and three uint32_t, at the start of each stride */
    size_t vertex_stride, vertex_count, index_stride, triangle_count;
    RTCFilterFunctionN filter; /* or NULL */
} embree_triangles;

/* Add to it, call rtcCommitScene(), then embree_check(). Free it with rtcReleaseScene(). */
RTCScene embree_scene(RTCDevice embree, uint64_t triangle_count);
void embree_add_triangles(RTCDevice embree, RTCScene scene, uint32_t id, const embree_triangles *triangles);

static inline struct RTCRay embree_ray(vec3 origin, vec3 direction, float near, float far) {
    return (struct RTCRay){origin.x,    origin.y, origin.z, near, direction.x, direction.y,
                           direction.z, 0,        far,      ~0u,  0,           0};
}

/* `context` is from rtcInitIntersectContext(), and reaches the filters. The distance is in `found->ray.tfar`. */
static inline bool embree_closest(RTCScene scene, struct RTCIntersectContext *context, struct RTCRay ray,
                                  struct RTCRayHit *found) {
    found->ray = ray;
    found->hit.geomID = found->hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
    rtcIntersect1(scene, context, found);
    return found->hit.geomID != RTC_INVALID_GEOMETRY_ID;
}

static inline bool embree_blocked(RTCScene scene, struct RTCIntersectContext *context, struct RTCRay ray) {
    rtcOccluded1(scene, context, &ray);
    return ray.tfar < 0;
}
