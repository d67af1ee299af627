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
}

void survey_aim(const survey_pattern *pattern, vec3 origin, float spacing, k_cast rays[SURVEY_RAYS]) {
    for (int i = 0; i < SURVEY_RAYS; i++)
        rays[i] = (k_cast){origin, MOMENT_REACH * spacing, pattern->directions[i]};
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
                site->distances.planes[face][row][column] = planes[ray];
            }
        site->geometry.mean_distance[face] = half_from_float(first / total);
        site->geometry.mean_square_distance[face] = half_from_float(second / total);
    }
}
