#include "bake/placement_survey.h"

#define MOMENT_REACH 4.0f /* spacings; a miss counts as this far */

static uint16_t ray_along(survey_pattern *pattern, uint16_t *count, vec3 direction) {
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

static void find_neighbours(survey_pattern *pattern) {
    for (int ray = 0; ray < SURVEY_RAYS; ray++)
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

void survey_pattern_make(survey_pattern *pattern) {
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

void survey_aim(const survey_pattern *pattern, vec3 origin, float spacing, k_cast rays[SURVEY_RAYS]) {
    for (int i = 0; i < SURVEY_RAYS; i++)
        rays[i] = (k_cast){origin, MOMENT_REACH * spacing, pattern->directions[i]};
}

/* A ray that meets nothing takes the plane of its nearest neighbour. So outlines grow by one sample, and a corner
 * that pokes between the rays still hides what is behind it. */
static uint16_t ray_to_copy(const survey_pattern *pattern, const float distances[SURVEY_RAYS], uint16_t ray) {
    uint16_t nearest = ray;
    for (int slot = 0; slot < 4 && distances[ray] >= PLANE_REACH; slot++)
        if (distances[pattern->neighbours[ray][slot]] < distances[nearest])
            nearest = pattern->neighbours[ray][slot];
    return nearest;
}

void survey_record(const survey_pattern *pattern, const k_cast_hit hits[SURVEY_RAYS], float spacing, probe_site *site) {
    float distances[SURVEY_RAYS];
    kiln_surface_plane planes[SURVEY_RAYS] = {0};
    for (int i = 0; i < SURVEY_RAYS; i++) {
        distances[i] = minf(hits[i].distance / spacing, MOMENT_REACH);
        if (distances[i] < PLANE_REACH)
            planes[i] = surface_plane_through(v3_scale(pattern->directions[i], distances[i]),
                                              v3_neg(octahedral_unpack(hits[i].face_normal)));
    }
    for (int face = 0; face < 6; face++) {
        float total = 0, first = 0, second = 0;
        for (int row = 0; row < MAP_SIDE; row++)
            for (int column = 0; column < MAP_SIDE; column++) {
                uint16_t ray = pattern->ray_of_sample[face][row][column];
                float weight = pattern->moment_weights[row][column];
                total += weight;
                first += weight * distances[ray];
                second += weight * squared(distances[ray]);
                site->distances.planes[face][row][column] = planes[ray_to_copy(pattern, distances, ray)];
            }
        site->geometry.mean_distance[face] = half_from_float(first / total);
        site->geometry.mean_square_distance[face] = half_from_float(second / total);
    }
}
