#include "bake/probes/depth_rays.h"

#define MOMENT_REACH 4.0f  /* spacings; a miss counts as this far */
#define OUTLINE_STEP 0.05f /* the least step between two surfaces that counts as an outline */

static uint16_t ray_along(depth_pattern *pattern, uint16_t *count, vec3 direction) {
    uint16_t ray = 0;
    while (ray < *count && v3_dot(pattern->directions[ray], direction) < 0.9999f)
        ray++;
    if (ray == *count)
        pattern->directions[(*count)++] = direction;
    return ray;
}

static void add_neighbour(uint16_t neighbours[4], uint16_t ray, uint16_t other) {
    int slot = 0;
    while (neighbours[slot] != ray && neighbours[slot] != other)
        slot++;
    neighbours[slot] = other;
}

static void find_neighbours(depth_pattern *pattern) {
    for (int ray = 0; ray < DEPTH_RAYS; ray++)
        for (int slot = 0; slot < 4; slot++)
            pattern->neighbours[ray][slot] = (uint16_t)ray;
    for (int face = 0; face < 6; face++)
        for (int line = 0; line < MAP_SIDE; line++)
            for (int step = 0; step < MAP_CELLS; step++) {
                uint16_t(*rays)[MAP_SIDE] = pattern->ray_of_sample[face];
                const uint16_t ends[4] = {rays[line][step], rays[line][step + 1], rays[step][line],
                                          rays[step + 1][line]};
                for (int end = 0; end < 4; end++)
                    add_neighbour(pattern->neighbours[ends[end]], ends[end], ends[end ^ 1]);
            }
}

void depth_pattern_make(depth_pattern *pattern) {
    uint16_t count = 0;
    for (uint32_t face = 0; face < 6; face++)
        for (uint32_t row = 0; row < MAP_SIDE; row++)
            for (uint32_t column = 0; column < MAP_SIDE; column++) {
                vec3 through = distance_map_direction(face, column, row);
                pattern->ray_of_sample[face][row][column] = ray_along(pattern, &count, v3_unit(through));
                /* The cosine to the eighth: readers take a moment as the distance about its axis. */
                pattern->moment_weights[row][column] = 1 / squared(squared(v3_dot(through, through)));
            }
    find_neighbours(pattern);
}

void depth_aim(const depth_pattern *pattern, vec3 origin, float spacing, k_cast rays[DEPTH_RAYS]) {
    for (int i = 0; i < DEPTH_RAYS; i++)
        rays[i] = (k_cast){origin, MOMENT_REACH * spacing, pattern->directions[i]};
}

/* Where a ray ends, in spacings, and the way from there into the surface; that is zero past the planes' reach. */
typedef struct ray_end {
    vec3 point, inward;
    float distance;
    bool from_behind;
} ray_end;

static float depth_behind(const ray_end *surface, vec3 point) {
    return v3_dot(surface->inward, v3_sub(point, surface->point));
}

/* A ray that passes the outline of a nearer surface takes that surface's plane. So outlines grow by one sample, and
 * a corner that pokes between the rays still hides what is behind it. Against a near background that is done only for
 * the backs of surfaces, which is how a room's skin looks from outside: for ornaments it would hide too much. */
static const ray_end *guarding_end(const ray_end *ends, const ray_end *own, const uint16_t neighbours[4]) {
    const ray_end *chosen = own;
    for (int slot = 0; slot < 4; slot++) {
        const ray_end *other = &ends[neighbours[slot]];
        if (other->distance < chosen->distance && depth_behind(other, own->point) > OUTLINE_STEP &&
            (own->distance >= PLANE_REACH || (other->from_behind && depth_behind(own, other->point) < -OUTLINE_STEP)))
            chosen = other;
    }
    return chosen;
}

void depth_record(const depth_pattern *pattern, const k_cast_hit hits[DEPTH_RAYS], float spacing, probe_site *site) {
    ray_end ends[DEPTH_RAYS];
    for (int i = 0; i < DEPTH_RAYS; i++) {
        float distance = minf(hits[i].distance / spacing, MOMENT_REACH);
        vec3 inward = distance < PLANE_REACH ? v3_neg(octahedral_unpack(hits[i].face_normal)) : v3_all(0);
        ends[i] = (ray_end){v3_scale(pattern->directions[i], distance), inward, distance, hits[i].backface};
    }
    kiln_surface_plane planes[DEPTH_RAYS] = {0};
    for (int i = 0; i < DEPTH_RAYS; i++) {
        const ray_end *end = guarding_end(ends, &ends[i], pattern->neighbours[i]);
        if (end->distance < PLANE_REACH)
            planes[i] = surface_plane_through(end->point, end->inward);
    }
    for (int face = 0; face < 6; face++) {
        float total = 0, first = 0, second = 0;
        for (int row = 0; row < MAP_SIDE; row++)
            for (int column = 0; column < MAP_SIDE; column++) {
                uint16_t ray = pattern->ray_of_sample[face][row][column];
                float weight = pattern->moment_weights[row][column];
                total += weight;
                first += weight * ends[ray].distance;
                second += weight * squared(ends[ray].distance);
                site->distances.planes[face][row][column] = planes[ray];
            }
        site->geometry.mean_distance[face] = half_from_float(first / total);
        site->geometry.mean_square_distance[face] = half_from_float(second / total);
    }
}
