/* Bilinear, bicubic and NURBS surfaces, each span as a polynomial. */
#include "renderman/geometry/shape.h"
#include "renderman/lanes.h"

enum { MOST_AXIS_POINTS = 1 << 15 };

bool spline_axis_of_mesh(arena *memory, const cubic_basis *cubic, uint32_t point_count, bool periodic,
                         spline_axis *axis, kiln_error *err) {
    static const double linear[] = {1, 0, -1, 1};
    uint32_t order = cubic ? 4 : 2, step = cubic ? cubic->step : 1, spare = periodic ? 0 : order - step;
    if (point_count < spare + step || (point_count - spare) % step || point_count > MOST_AXIS_POINTS)
        return fail(err, KILN_BAD_INPUT,
                    "%u points do not make whole patches: expected %u plus a multiple of %u, up to %d", point_count,
                    spare + step, step, MOST_AXIS_POINTS);
    uint32_t count = (point_count - spare) / step;
    *axis = (spline_axis){order, point_count, count, count, periodic, ARENA_NEW(memory, spline_span, count, err)};
    double *polynomial = ARENA_NEW(memory, double, 16, err);
    if (!axis->spans || !polynomial)
        return false;
    for (uint32_t i = 0; cubic && i < 16; i++)
        polynomial[i] = cubic->m[(3 - i / 4) * 4 + i % 4];
    for (uint32_t i = 0; i < count; i++)
        axis->spans[i] =
            (spline_span){i * step, i, (float)i / (float)count, 1 / (float)count, 0, 1, cubic ? polynomial : linear};
    return true;
}

/* The Cox-de Boor recurrence on polynomials in x, where the parameter is from + x * (to - from). `knots` starts at the
 * span's first control point. */
static void span_polynomial(const float *knots, uint32_t order, double from, double to, double *out) {
    double basis_of[SPLINE_HIGHEST_ORDER + 1][SPLINE_HIGHEST_ORDER] = {{0}}, width = to - from;
    basis_of[order - 1][0] = 1;
    for (uint32_t degree = 1; degree < order; degree++)
        for (uint32_t point = order - 1 - degree; point < order; point++) {
            double rise = knots[point + degree] - knots[point], fall = knots[point + degree + 1] - knots[point + 1];
            double up = rise > 0 ? 1 / rise : 0, down = fall > 0 ? 1 / fall : 0;
            double *own = basis_of[point], *next = basis_of[point + 1];
            for (uint32_t power = degree + 1; power--;)
                own[power] = own[power] * (from - knots[point]) * up +
                             next[power] * (knots[point + degree + 1] - from) * down +
                             (power ? (own[power - 1] * up - next[power - 1] * down) * width : 0);
        }
    for (uint32_t power = 0; power < order; power++)
        for (uint32_t point = 0; point < order; point++)
            out[power * order + point] = basis_of[point][power];
}

bool spline_axis_of_knots(arena *memory, uint32_t point_count, uint32_t order, const float *knots, float from, float to,
                          spline_axis *axis, kiln_error *err) {
    if (order < 2 || order > SPLINE_HIGHEST_ORDER || point_count < order || point_count > MOST_AXIS_POINTS)
        return fail(err, KILN_BAD_INPUT, "the order must be from 2 to %d, with at least as many points and at most %d",
                    SPLINE_HIGHEST_ORDER, MOST_AXIS_POINTS);
    for (uint32_t i = 1; i < point_count + order; i++)
        if (knots[i] < knots[i - 1])
            return fail(err, KILN_BAD_INPUT, "the knots must not decrease");
    from = maxf(from, knots[order - 1]), to = minf(to, knots[point_count]);
    if (from >= to)
        return fail(err, KILN_BAD_INPUT, "the range of the parameter holds no part of the surface");
    uint32_t segments = point_count - order + 1;
    *axis = (spline_axis){order, point_count, segments, .spans = ARENA_NEW(memory, spline_span, segments, err)};
    for (uint32_t i = 0; axis->spans && i < segments; i++) {
        float low = knots[i + order - 1], high = knots[i + order], start = maxf(low, from), end = minf(high, to);
        if (start >= end)
            continue;
        double *polynomial = ARENA_NEW(memory, double, order *order, err);
        if (!polynomial)
            return false;
        span_polynomial(knots + i, order, start, end, polynomial);
        axis->spans[axis->span_count++] = (spline_span){i,
                                                        i,
                                                        (start - from) / (to - from),
                                                        (end - start) / (to - from),
                                                        (start - low) / (high - low),
                                                        (end - low) / (high - low),
                                                        polynomial};
    }
    return axis->spans;
}

typedef float coefficients[SPLINE_HIGHEST_ORDER][SPLINE_HIGHEST_ORDER]; /* [power of v][power of u] */

static void find_coefficients(const shape *s, uint32_t patch, const float *values, uint32_t width, coefficients out) {
    const spline_axis *u = &s->axes[0], *v = &s->axes[1];
    const spline_span *across = &u->spans[patch % u->span_count], *down = &v->spans[patch / u->span_count];
    double rows[SPLINE_HIGHEST_ORDER][SPLINE_HIGHEST_ORDER];
    for (uint32_t j = 0; j < v->order; j++) {
        const float *row = values + (size_t)((down->first_point + j) % v->point_count) * u->point_count * width;
        memset(rows[j], 0, sizeof rows[j]);
        for (uint32_t i = 0; i < u->order; i++) {
            double value = row[(across->first_point + i) % u->point_count * width];
            for (uint32_t power = 0; power < u->order; power++)
                rows[j][power] += across->polynomial[power * u->order + i] * value;
        }
    }
    for (uint32_t v_power = 0; v_power < v->order; v_power++)
        for (uint32_t u_power = 0; u_power < u->order; u_power++) {
            double sum = 0;
            for (uint32_t j = 0; j < v->order; j++)
                sum += down->polynomial[v_power * v->order + j] * rows[j][u_power];
            out[v_power][u_power] = (float)sum;
        }
}

/* Horner's rule in u within Horner's rule in v, with the derivatives carried along. */
static inline void evaluate_block(const shape *s, coefficients c, const float *u, const float *v,
                                  float out[3][SL_BLOCK]) {
    memset(out, 0, 3 * sizeof *out);
    for (uint32_t v_power = s->axes[1].order; v_power--;) {
        float row[SL_BLOCK] = {0}, slope[SL_BLOCK] = {0};
        for (uint32_t u_power = s->axes[0].order; u_power--;) {
            float term = c[v_power][u_power];
            EACH_LANE
            for (int k = 0; k < SL_BLOCK; k++) {
                slope[k] = slope[k] * u[k] + row[k];
                row[k] = row[k] * u[k] + term;
            }
        }
        EACH_LANE
        for (int k = 0; k < SL_BLOCK; k++) {
            out[2][k] = out[2][k] * v[k] + out[0][k];
            out[1][k] = out[1][k] * v[k] + slope[k];
            out[0][k] = out[0][k] * v[k] + row[k];
        }
    }
}

VECTOR_CLONES void spline_evaluate(const shape *s, const patch_samples *at, const float *values, uint32_t width,
                                   sampled_values out) {
    for (uint32_t part = 0; part < width; part++) {
        coefficients c;
        find_coefficients(s, at->patch, values + part, width, c);
        for (uint32_t first = 0; first < at->count; first += SL_BLOCK) {
            size_t bytes = MIN(at->count - first, SL_BLOCK) * sizeof(float);
            float u[SL_BLOCK] = {0}, v[SL_BLOCK] = {0}, block[3][SL_BLOCK];
            evaluate_block(s, c, memcpy(u, at->u + first, bytes), memcpy(v, at->v + first, bytes), block);
            memcpy(out.value[part] + first, block[0], bytes);
            if (out.du) {
                memcpy(out.du[part] + first, block[1], bytes);
                memcpy(out.dv[part] + first, block[2], bytes);
            }
        }
    }
}
