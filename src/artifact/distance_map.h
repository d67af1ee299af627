/* The meaning of a kiln_distance_map, for the baker that fills one and the sampler that reads it. */
#pragma once

#include "base/cube.h"

#include <kiln/read/probes.h>

enum { MAP_SIDE = KILN_DISTANCE_MAP_SIDE, MAP_CELLS = MAP_SIDE - 1 };

#define PLANE_NORMAL_UNIT 127.0f
#define PLANE_DISTANCE_UNIT 85.0f /* steps per spacing */
#define PLANE_REACH 3.0f          /* spacings; farther surfaces are left out */

/* Not of unit length. Faces that meet share the directions along their edge, so a lookup has no seams. */
static inline vec3 distance_map_direction(uint32_t face, uint32_t column, uint32_t row) {
    return cube_direction(face, ((float)(2 * column) - MAP_CELLS) / MAP_CELLS,
                          (MAP_CELLS - (float)(2 * row)) / MAP_CELLS);
}

/* The plane through `point`, in spacings from the probe, whose unit normal `away` points away from the probe. */
static inline kiln_surface_plane surface_plane_through(vec3 point, vec3 away) {
    vec3 steps =
        v3(rintf(away.x * PLANE_NORMAL_UNIT), rintf(away.y * PLANE_NORMAL_UNIT), rintf(away.z * PLANE_NORMAL_UNIT));
    /* Fitted to the rounded normal, so that the plane is right where it is used: near the point. */
    float distance = v3_dot(steps, point) * (PLANE_DISTANCE_UNIT / PLANE_NORMAL_UNIT);
    return (kiln_surface_plane){{(int8_t)steps.x, (int8_t)steps.y, (int8_t)steps.z},
                                (uint8_t)rintf(clampf(distance, 0, 255))};
}
