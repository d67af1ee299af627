/* Arrays, derivatives, matrices and splines. */
#include "renderman/cubic_basis.h"
#include "renderman/sl/native.h"

static bool index_at(const sl_call *call, uint32_t point, uint32_t *index) {
    float number = sl_at(sl_part(call, sl_argument(call, 1), 0), point);
    uint32_t length = sl_argument(call, 0)->length;
    if (!(number >= 0 && number < (float)length))
        return fail(call->machine->err, KILN_BAD_INPUT, "the index %g is outside 0 to %u", (double)number, length - 1);
    *index = (uint32_t)number;
    return true;
}

/* Copies between an array's element and a value, in the direction that the call's result implies. */
static bool move_element(const sl_call *call) {
    const sl_machine *m = call->machine;
    bool reads = call->site->result.type != SL_VOID;
    const sl_operand *array = sl_argument(call, 0), *other = reads ? &call->site->result : sl_argument(call, 2);
    uint32_t width = sl_width(array->type), index = 0;
    bool at_once = !sl_part(call, sl_argument(call, 1), 0)->varying && (reads || !call->mask->varying);
    for (uint32_t point = 0; point < (at_once ? 1 : m->count); point++) {
        if (!at_once && !sl_active(call, point))
            continue;
        if (!index_at(call, point, &index))
            return false;
        for (uint32_t part = 0; part < width; part++) {
            sl_register *element = sl_part(call, array, index * width + part), *value = sl_part(call, other, part);
            sl_register *to = reads ? value : element, *from = reads ? element : value;
            if (at_once)
                sl_copy(m, to, from);
            else
                (to->varying ? to->lanes : sl_spread(m, to))[point] = sl_at(from, point);
        }
    }
    return true;
}

static bool difference_along(const sl_call *call, int axis) {
    for (uint32_t part = 0; part < sl_width(call->site->result.type); part++)
        sl_difference(call->machine, sl_part(call, sl_argument(call, 0), part), axis,
                      sl_set_varying(sl_result(call, part)));
    return true;
}

static bool difference_u(const sl_call *call) { return difference_along(call, 0); }
static bool difference_v(const sl_call *call) { return difference_along(call, 1); }

/* `point` is ignored for a uniform result. */
static void put_result(const sl_call *call, bool uniform, uint32_t point, uint32_t part, float value) {
    if (uniform)
        sl_set_uniform(sl_result(call, part), value);
    else
        sl_set_varying(sl_result(call, part))[point] = value;
}

static bool space(const sl_call *call) {
    const char *from = sl_text(call, sl_argument(call, 0)), *to = sl_text(call, sl_argument(call, 1));
    matrix found;
    if (!from || !to || !sl_space(call, from, to, &found))
        return false;
    for (uint32_t i = 0; i < 16; i++)
        sl_set_uniform(sl_result(call, i), (float)found.m[i]);
    return true;
}

static matrix matrix_at(const sl_call *call, uint32_t argument, uint32_t point) {
    matrix m;
    for (uint32_t i = 0; i < 16; i++)
        m.m[i] = sl_at(sl_part(call, sl_argument(call, argument), i), point);
    return m;
}

static bool each_matrix(const sl_call *call, matrix (*make)(const sl_call *call, uint32_t point)) {
    bool uniform = sl_all_uniform(call);
    call->machine->work += uniform ? 0 : 2 * call->machine->count;
    for (uint32_t point = 0; point < (uniform ? 1 : call->machine->count); point++) {
        matrix made = make(call, point);
        for (uint32_t i = 0; i < sl_width(call->site->result.type); i++)
            put_result(call, uniform, point, i, (float)made.m[i]);
    }
    return true;
}

static matrix product_at(const sl_call *call, uint32_t point) {
    return matrix_then(matrix_at(call, 0, point), matrix_at(call, 1, point));
}

static matrix inverse_at(const sl_call *call, uint32_t point) {
    matrix m = matrix_at(call, 0, point);
    matrix_invert(&m, &m);
    return m;
}

static matrix determinant_at(const sl_call *call, uint32_t point) {
    matrix m = matrix_at(call, 0, point);
    return (matrix){{matrix_invert(&m, NULL)}};
}

static matrix rotation_at(const sl_call *call, uint32_t point) {
    return matrix_rotation(sl_at(sl_part(call, sl_argument(call, 0), 0), point),
                           sl_triple_at(sl_triple_of(call, sl_argument(call, 1)), point));
}

static bool product(const sl_call *call) { return each_matrix(call, product_at); }
static bool inverse(const sl_call *call) { return each_matrix(call, inverse_at); }
static bool determinant(const sl_call *call) { return each_matrix(call, determinant_at); }
static bool rotation(const sl_call *call) { return each_matrix(call, rotation_at); }

/* The knots are an array or the remaining arguments. */
static float knot_at(const sl_call *call, uint32_t first, uint32_t knot, uint32_t part, uint32_t point) {
    bool listed = !sl_argument(call, first)->length;
    const sl_operand *from = sl_argument(call, listed ? first + knot : first);
    uint32_t width = sl_width(from->type);
    return sl_at(sl_part(call, from, (listed ? 0 : knot * width) + (width > 1 ? part : 0)), point);
}

static bool count_knots(const sl_call *call, uint32_t first, const cubic_basis *cubic, uint32_t *count) {
    uint32_t given = call->site->argument_count - first, length = sl_argument(call, first)->length;
    for (uint32_t i = first; i < call->site->argument_count; i++) {
        const sl_operand *knot = sl_argument(call, i);
        if ((knot->type != SL_FLOAT && !(sl_is_triple(knot->type) && sl_is_triple(call->site->result.type))) ||
            (knot->length && given > 1))
            return fail(call->machine->err, KILN_BAD_INPUT, "the knots of spline() must all be of one type");
    }
    *count = length ? length : given;
    return (*count >= 4 && (*count - 4) % cubic->step == 0) ||
           fail(call->machine->err, KILN_BAD_INPUT,
                "spline() needs 4 knots, and %u more for each further span; it has %u", cubic->step, *count);
}

static bool spline(const sl_call *call) {
    uint32_t named = sl_argument(call, 0)->type == SL_STRING, first = named + 1, count = 0;
    const char *name = named ? sl_text(call, sl_argument(call, 0)) : "catmull-rom";
    const cubic_basis *cubic = name ? cubic_basis_named(name, call->machine->err) : NULL;
    if (!cubic || !count_knots(call, first, cubic, &count))
        return false;
    uint32_t spans = (count - 4) / cubic->step + 1;
    bool uniform = sl_all_uniform(call);
    call->machine->work += uniform ? 0 : call->machine->count / 2;
    for (uint32_t point = 0; point < (uniform ? 1 : call->machine->count); point++) {
        float along = saturate(sl_at(sl_part(call, sl_argument(call, named), 0), point)) * (float)spans, weights[4];
        uint32_t span = MIN((uint32_t)along, spans - 1);
        float x = along - (float)span;
        for (int k = 0; k < 4; k++)
            weights[k] = ((cubic->m[k] * x + cubic->m[4 + k]) * x + cubic->m[8 + k]) * x + cubic->m[12 + k];
        for (uint32_t part = 0; part < sl_width(call->site->result.type); part++) {
            float sum = 0;
            for (uint32_t k = 0; k < 4; k++)
                sum += weights[k] * knot_at(call, first, span * cubic->step + k, part, point);
            put_result(call, uniform, point, part, sum);
        }
    }
    return true;
}

const sl_native sl_core_natives[] = {
    {"__element", move_element},
    {"__set_element", move_element, SL_WRITES_ARGUMENTS},
    {"__difference_u", difference_u, SL_NEEDS_NEIGHBOURS},
    {"__difference_v", difference_v, SL_NEEDS_NEIGHBOURS},
    {"__space", space},
    {"__product", product},
    {"inverse", inverse},
    {"determinant", determinant},
    {"__rotation", rotation},
    {"spline", spline},
    {0},
};
