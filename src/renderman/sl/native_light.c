/* Light shaders run once for each position that a surface asks about, and their results are kept. */
#include "renderman/sl/native.h"

typedef struct kept_light {
    uint32_t capacity;
    sl_register **registers; /* L, Cl, and then the light's parameters */
} kept_light;

typedef struct light_cache {
    uint32_t count, current;
    kept_light *lights;
} light_cache;

enum { KEPT_L = 0, KEPT_CL = 3, KEPT_PARAMETERS = 6 };

/* A program's parameters are its first slots, after the mask of its body. */
static uint32_t kept_index(const sl_program *program, const sl_parameter *p) {
    return KEPT_PARAMETERS + (uint32_t)(p->first - program->parameters[0].first);
}

static bool run_light(sl_machine *m, const sl_instance *light, kept_light *kept) {
    const sl_program *program = light->program;
    const sl_parameter *last = program->parameter_count ? &program->parameters[program->parameter_count - 1] : NULL;
    uint32_t needed = last ? kept_index(program, last) + sl_float_count(last->type, last->length) : KEPT_PARAMETERS;
    if (needed > kept->capacity) {
        if (!(kept->registers = sl_registers(&m->memory, needed, SL_MOST_POINTS, m->err)))
            return false;
        kept->capacity = needed;
    }
    for (int i = G_LIGHT_L; i <= G_SOLAR; i++)
        sl_set_uniform(m->globals[i], 0);
    const sl_frame *frame = sl_load(m, light);
    if (!frame || !sl_run(m, light, frame))
        return false;
    for (uint32_t i = 0; i < needed; i++)
        sl_copy(m, kept->registers[i],
                i < KEPT_PARAMETERS ? m->globals[G_LIGHT_L + i]
                                    : frame->slots[program->parameters[0].first + (sl_slot)(i - KEPT_PARAMETERS)]);
    for (uint32_t i = KEPT_L; i < KEPT_L + 3; i++) { /* the surface's L points towards the light */
        float *lanes = kept->registers[i]->lanes;
        for (uint32_t k = 0, end = kept->registers[i]->varying ? m->count : SL_BLOCK; k < end; k++)
            lanes[k] = -lanes[k];
    }
    return true;
}

static bool same_values(const sl_machine *m, const sl_register *a, const sl_register *b) {
    return a->varying == b->varying && memcmp(a->lanes, b->lanes, (a->varying ? m->count : 1) * sizeof(float)) == 0;
}

static bool light_position(sl_machine *m, sl_triple position) {
    sl_register **lit = m->globals + G_PS;
    if (m->lights_are_current && same_values(m, lit[0], position.x) && same_values(m, lit[1], position.y) &&
        same_values(m, lit[2], position.z))
        return true;
    sl_copy(m, lit[0], position.x);
    sl_copy(m, lit[1], position.y);
    sl_copy(m, lit[2], position.z);
    if (!m->lit && !(m->lit = ARENA_NEW(&m->memory, light_cache, 1, m->err)))
        return false;
    m->lit->current = m->light_count;
    for (uint32_t i = 0; i < m->light_count; i++)
        if ((i == m->lit->count && !ARENA_APPEND(&m->memory, m->lit->lights, m->lit->count, m->err)) ||
            !run_light(m, m->lights[i], &m->lit->lights[i]))
            return false;
    m->lights_are_current = true;
    return true;
}

/* The registers of a light's parameter of that name and shape, or NULL. */
static sl_register *const *kept_parameter(const sl_machine *m, uint32_t light, const char *name, sl_type type,
                                          uint32_t length) {
    const sl_program *program = m->lights[light]->program;
    const sl_parameter *p = sl_find_parameter(program, name);
    bool fits = p && p->length == length && (p->type == type || (sl_is_triple(p->type) && sl_is_triple(type)));
    return fits ? m->lit->lights[light].registers + kept_index(program, p) : NULL;
}

static bool lists_category(const char *list, const char *category) {
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        if (length == strlen(category) && strncmp(list, category, length) == 0)
            return true;
    }
    return false;
}

/* "" takes every light, and "-name" those that lack the category. */
static bool in_category(const sl_machine *m, uint32_t light, const char *wanted) {
    if (!wanted[0])
        return true;
    sl_register *const *own = kept_parameter(m, light, "__category", SL_STRING, 0);
    bool excluded = wanted[0] == '-';
    return (own && lists_category(m->strings->texts[(uint32_t)own[0]->lanes[0]], wanted + excluded)) != excluded;
}

static void show_switch(sl_machine *m, uint32_t light, const char *name, enum sl_global global) {
    sl_register *const *own = kept_parameter(m, light, name, SL_FLOAT, 0);
    if (own)
        sl_copy(m, m->globals[global], own[0]);
    else
        sl_set_uniform(m->globals[global], 0);
}

/* Takes the loop's counter, the position and the category, and returns whether there was another light. */
static bool next_light(const sl_call *call) {
    sl_machine *m = call->machine;
    sl_register *counter = sl_part(call, sl_argument(call, 0), 0);
    uint32_t light = (uint32_t)counter->lanes[0];
    const char *category = sl_text(call, sl_argument(call, 2));
    if (!category || (light == 0 && !light_position(m, sl_triple_of(call, sl_argument(call, 1)))))
        return false;
    while (light < m->light_count && (m->lights[light]->program->is_ambient || !in_category(m, light, category)))
        light++;
    m->lit->current = light;
    sl_set_uniform(counter, (float)(light + 1));
    sl_set_uniform(sl_result(call, 0), light < m->light_count);
    if (light >= m->light_count)
        return true;
    for (uint32_t i = 0; i < KEPT_PARAMETERS; i++)
        sl_copy(m, m->globals[G_L + i], m->lit->lights[light].registers[i]);
    show_switch(m, light, "__nondiffuse", G_NONDIFFUSE);
    show_switch(m, light, "__nonspecular", G_NONSPECULAR);
    return true;
}

static bool refuse_in_light(const sl_call *call) {
    return call->instance->program->kind != SL_LIGHT ||
           fail(call->machine->err, KILN_BAD_INPUT, "a light shader cannot call %s()", call->site->native->name);
}

static bool ambient(const sl_call *call) {
    sl_machine *m = call->machine;
    bool in_loop = m->lights_are_current && m->lit->current < m->light_count;
    if (!refuse_in_light(call) || (!in_loop && !light_position(m, sl_global_triple(m, G_P))))
        return false;
    for (uint32_t part = 0; part < 3; part++) {
        sl_register *sum = sl_result(call, part);
        sl_set_uniform(sum, 0);
        for (uint32_t light = 0; light < m->light_count; light++) {
            const sl_register *color = m->lit->lights[light].registers[KEPT_CL + part];
            if (!m->lights[light]->program->is_ambient)
                continue;
            if (color->varying)
                sl_spread(m, sum);
            for (uint32_t i = 0, end = sum->varying ? m->count : SL_BLOCK; i < end; i++)
                sum->lanes[i] += sl_at(color, i);
        }
    }
    return true;
}

static bool light_source(const sl_call *call) {
    sl_machine *m = call->machine;
    const char *name = sl_text(call, sl_argument(call, 0));
    if (!name || !refuse_in_light(call))
        return false;
    const sl_operand *variable = sl_argument(call, call->site->argument_count - 1);
    if (call->site->argument_count != 2 || !variable->writable)
        return fail(m->err, KILN_BAD_INPUT, "lightsource() takes a name and a variable");
    sl_register *const *own = m->lights_are_current && m->lit->current < m->light_count
                                  ? kept_parameter(m, m->lit->current, name, variable->type, variable->length)
                                  : NULL;
    for (uint32_t part = 0; own && part < sl_float_count(variable->type, variable->length); part++)
        sl_store(call, sl_part(call, variable, part), own[part]->lanes, own[part]->varying & 1);
    sl_set_uniform(sl_result(call, 0), own != NULL);
    return true;
}

const sl_native sl_light_natives[] = {
    {"__next_light", next_light, SL_NEEDS_LIGHTS},
    {"ambient", ambient, SL_NEEDS_LIGHTS | SL_VARIES},
    {"lightsource", light_source, SL_VARIES | SL_WRITES_ARGUMENTS},
    {0},
};
