#include "renderman/shade/cloud_call.h"

#include "renderman/lanes.h"

static inline void spread(const sl_machine *m, const sl_register *from, float otherwise, float *to) {
    if (from && from->varying) {
        memcpy(to, from->lanes, m->count * sizeof *to);
        return;
    }
    float value = sl_at_or(from, 0, otherwise);
    for (size_t i = 0; i < m->count; i++)
        to[i] = value;
}

/* Adds to each radius half the length of the position's change over du or dv. */
static inline void add_side(const sl_call *call, const sl_operand *position, int axis, float *radius) {
    const sl_machine *m = call->machine;
    float steps[3][SL_MOST_POINTS], span[SL_MOST_POINTS], step[SL_MOST_POINTS];
    size_t count = m->count;
    spread(m, m->globals[G_DU + axis], 0, span);
    spread(m, m->globals[G_STEP_U + axis], 0, step);
    for (uint32_t part = 0; part < 3; part++)
        sl_difference(m, sl_part(call, position, part), axis, steps[part]);
    EACH_LANE
    for (size_t i = 0; i < count; i++)
        radius[i] += v3_length(v3(steps[0][i], steps[1][i], steps[2][i])) * fabsf(span[i] / step[i]) / 2;
}

static inline void project(const matrix *by, size_t count, float p[3][SL_MOST_POINTS]) {
    float e[16];
    for (int i = 0; i < 16; i++)
        e[i] = (float)by->m[i];
    EACH_LANE
    for (size_t i = 0; i < count; i++) {
        float x = p[0][i], y = p[1][i], z = p[2][i], w = x * e[3] + y * e[7] + z * e[11] + e[15];
        p[0][i] = (x * e[0] + y * e[4] + z * e[8] + e[12]) / w;
        p[1][i] = (x * e[1] + y * e[5] + z * e[9] + e[13]) / w;
        p[2][i] = (x * e[2] + y * e[6] + z * e[10] + e[14]) / w;
    }
}

VECTOR_CLONES static void fill_places(const sl_call *call, uint32_t first, const matrix *to_cloud,
                                      cloud_places *places) {
    const sl_machine *m = call->machine;
    float derived[SL_MOST_POINTS];
    spread(m, NULL, 0, derived);
    for (uint32_t part = 0; part < 3; part++) {
        spread(m, sl_part(call, sl_argument(call, first), part), 0, places->p[part]);
        spread(m, sl_part(call, sl_argument(call, first + 1), part), 0, places->n[part]);
    }
    for (int axis = 0; axis < 2; axis++)
        add_side(call, sl_argument(call, first), axis, derived);
    transform linear = matrix_to_transform(to_cloud), for_normals = transform_for_type(linear, SL_NORMAL);
    matrix normal_matrix = matrix_from_transform(&for_normals);
    project(to_cloud, m->count, places->p);
    project(&normal_matrix, m->count, places->n);
    float growth = (float)cbrt(fabs(transform_determinant(&linear)));
    for (size_t i = 0, count = m->count; i < count; i++)
        places->radius[i] = places->radius[i] > 0 ? places->radius[i] : derived[i] * growth;
}

bool cloud_places_of(const sl_call *call, uint32_t first, cloud_places *places) {
    const char *space = "world";
    const sl_register *radius = NULL, *scale = NULL;
    matrix to_cloud;
    if (!sl_check_options(call, first + 2, NULL) || !sl_option_text(call, first + 2, "coordsystem", &space) ||
        !sl_option_register(call, first + 2, "radius", &radius) ||
        !sl_option_register(call, first + 2, "radiusscale", &scale) || !sl_space(call, "current", space, &to_cloud))
        return false;
    spread(call->machine, radius, 0, places->radius);
    spread(call->machine, scale, 1, places->scale);
    fill_places(call, first, &to_cloud, places);
    return true;
}
