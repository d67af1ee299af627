#include "device/embree.h"

#include <omp.h>
#include <stdio.h>

RTCDevice embree_open(kiln_error *err) {
    char settings[32];
    snprintf(settings, sizeof settings, "threads=%d", omp_get_max_threads());
    RTCDevice embree = rtcNewDevice(settings);
    if (!embree && embree_check(NULL, err)) /* with no device, Embree tells why it could not make one */
        fail(err, KILN_DEVICE_ERROR, "Embree does not start");
    return embree;
}

bool embree_check(RTCDevice embree, kiln_error *err) {
    enum RTCError code = rtcGetDeviceError(embree);
    if (code == RTC_ERROR_OUT_OF_MEMORY)
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory while building the scene's hierarchy");
    return code == RTC_ERROR_NONE || fail(err, KILN_DEVICE_ERROR, "Embree failed with error %d", (int)code);
}

RTCScene embree_scene(RTCDevice embree, uint64_t triangle_count) {
    enum { MOST_UNPACKED_TRIANGLES = 4 << 20 }; /* beyond this, leaves hold indices: half the memory, slower rays */
    RTCScene scene = rtcNewScene(embree);
    if (scene)
        rtcSetSceneFlags(scene, RTC_SCENE_FLAG_ROBUST |
                                    (triangle_count > MOST_UNPACKED_TRIANGLES ? RTC_SCENE_FLAG_COMPACT : 0));
    return scene;
}

void embree_add_triangles(RTCDevice embree, RTCScene scene, uint32_t id, const embree_triangles *triangles) {
    RTCGeometry geometry = triangles->triangle_count ? rtcNewGeometry(embree, RTC_GEOMETRY_TYPE_TRIANGLE) : NULL;
    if (!geometry)
        return;
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, triangles->vertices, 0,
                               triangles->vertex_stride, triangles->vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, triangles->indices, 0,
                               triangles->index_stride, triangles->triangle_count);
    if (triangles->filter) {
        rtcSetGeometryIntersectFilterFunction(geometry, triangles->filter);
        rtcSetGeometryOccludedFilterFunction(geometry, triangles->filter);
    }
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(scene, geometry, id);
    rtcReleaseGeometry(geometry);
}
