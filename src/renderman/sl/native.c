#include "renderman/sl/native.h"

#include <stdio.h>

const sl_native *sl_find_native(const sl_language *language, const char *name) {
    const sl_native *const lists[] = {sl_core_natives, sl_light_natives, sl_noise_natives, sl_text_natives,
                                      language->host_natives};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const sl_native *native = lists[i]; native->name; native++)
            if (same_text(native->name, name))
                return native;
    return NULL;
}

uint32_t sl_first_active(const sl_call *call) {
    uint32_t point = 0;
    while (point + 1 < call->machine->count && !sl_active(call, point))
        point++;
    return point;
}

bool sl_all_uniform(const sl_call *call) {
    for (uint32_t i = 0; i < call->site->argument_count; i++) {
        const sl_operand *argument = sl_argument(call, i);
        for (uint32_t part = 0; part < sl_float_count(argument->type, argument->length); part++)
            if (sl_part(call, argument, part)->varying)
                return false;
    }
    return true;
}

const char *sl_text(const sl_call *call, const sl_operand *of) {
    const sl_register *r = sl_part(call, of, 0);
    const string_table *strings = call->machine->strings;
    uint32_t first = sl_first_active(call);
    float number = sl_at(r, first);
    for (uint32_t point = first; r->varying && point < call->machine->count; point++)
        if (sl_active(call, point) && r->lanes[point] != number) {
            fail(call->machine->err, KILN_BAD_INPUT, "a string passed to %s() must be the same at every point",
                 call->site->native->name);
            return NULL;
        }
    /* A point that never ran the code that makes the string holds whatever its register held before. */
    const char *text = number >= 0 && number < STRINGS_MOST ? strings->texts[(uint32_t)number] : NULL;
    return text ? text : "";
}

void sl_return_triples(const sl_call *call, const vec3 *values) {
    uint32_t count = call->machine->count, own = sl_own_count(call->machine), width = sl_width(call->site->result.type);
    for (uint32_t part = 0; part < width; part++) {
        float *out = sl_set_varying(sl_result(call, part));
        for (uint32_t i = 0; i < own; i++)
            out[i] = width == 1 ? v3_sum(values[i]) / 3 : v3_axis(values[i], part);
        for (uint32_t i = own; i < count; i++)
            out[i] = out[i - own];
    }
}

void sl_store(const sl_call *call, sl_register *to, const float *values, size_t stride) {
    float *out = call->mask->varying ? sl_spread(call->machine, to) : sl_set_varying(to);
    for (uint32_t i = 0; i < call->machine->count; i++)
        out[i] = sl_active(call, i) ? values[i * stride] : out[i];
}

bool sl_check_options(const sl_call *call, uint32_t first, const char *known) {
    const char *function = call->site->native->name;
    for (uint32_t i = first; i < call->site->argument_count; i += 2) {
        if (sl_argument(call, i)->type != SL_STRING || i + 1 == call->site->argument_count ||
            sl_argument(call, i + 1)->type == SL_VOID)
            return fail(call->machine->err, KILN_BAD_INPUT,
                        "from argument %u on, %s() takes names, each followed by its value", first + 1, function);
        const char *name = sl_text(call, sl_argument(call, i));
        if (!name)
            return false;
        if (known && word_index(known, name) < 0) {
            char text[200];
            snprintf(text, sizeof text, "%s() does not support the option \"%.80s\"; it is ignored", function, name);
            call->machine->host->warn(call->machine, call->site->where, text);
        }
    }
    return true;
}

const sl_operand *sl_option(const sl_call *call, uint32_t first, const char *name) {
    for (uint32_t i = first; i + 1 < call->site->argument_count; i += 2)
        if (same_text(sl_text(call, sl_argument(call, i)), name))
            return sl_argument(call, i + 1);
    return NULL;
}

static bool typed_option(const sl_call *call, uint32_t first, const char *name, sl_type type,
                         const sl_operand **found) {
    *found = sl_option(call, first, name);
    return !*found || (*found)->type == type ||
           fail(call->machine->err, KILN_BAD_INPUT, "the option \"%s\" of %s() takes a %s, not a %s", name,
                call->site->native->name, sl_type_name(type), sl_type_name((*found)->type));
}

bool sl_option_register(const sl_call *call, uint32_t first, const char *name, const sl_register **value) {
    const sl_operand *found;
    if (!typed_option(call, first, name, SL_FLOAT, &found))
        return false;
    if (found)
        *value = sl_part(call, found, 0);
    return true;
}

bool sl_option_float(const sl_call *call, uint32_t first, const char *name, float *value) {
    const sl_register *found = NULL;
    bool ok = sl_option_register(call, first, name, &found);
    *value = sl_at_or(found, sl_first_active(call), *value);
    return ok;
}

bool sl_option_text(const sl_call *call, uint32_t first, const char *name, const char **value) {
    const sl_operand *found;
    return typed_option(call, first, name, SL_STRING, &found) && (!found || (*value = sl_text(call, found)));
}

static bool space_matrix(const sl_call *call, const char *name, bool to_current, matrix *found) {
    if (same_text(name, "current"))
        *found = matrix_identity();
    else if (same_text(name, "shader"))
        *found = to_current ? call->instance->to_current : call->instance->from_current;
    else if (!call->machine->host->space(call->machine, name, to_current, found))
        return fail(call->machine->err, KILN_BAD_INPUT, "there is no coordinate system called \"%s\"", name);
    return true;
}

bool sl_space(const sl_call *call, const char *from, const char *to, matrix *found) {
    matrix into, out_of;
    if (!space_matrix(call, from, true, &into) || !space_matrix(call, to, false, &out_of))
        return false;
    *found = same_text(from, to) ? matrix_identity() : matrix_then(into, out_of);
    return true;
}
