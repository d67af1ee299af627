#include "renderman/lanes.h"
#include "renderman/sl/native.h"

static inline uint32_t whole_blocks(uint32_t count) { return (count + SL_BLOCK - 1) / SL_BLOCK * SL_BLOCK; }

/* An operand's step is zero when it is uniform, so one loop serves every mix of uniform and varying. */
static inline void arithmetic(sl_op op, float *out, const float *const in[3], const uint32_t step[3], uint32_t lanes) {
    const float *first = in[0], *second = in[1], *third = in[2], *end = out + lanes;
    switch (op) {
#define X(name, library_name, value)                                                                                   \
    case OP_##name:                                                                                                    \
        for (; out < end; out += SL_BLOCK, first += step[0], second += step[1], third += step[2]) {                    \
            EACH_LANE                                                                                                  \
            for (int k = 0; k < SL_BLOCK; k++) {                                                                       \
                float a = first[k], b = second[k], c = third[k];                                                       \
                (void)b, (void)c;                                                                                      \
                out[k] = (value);                                                                                      \
            }                                                                                                          \
        }                                                                                                              \
        break;
        SL_ARITHMETIC(X) // NOLINT(bugprone-branch-clone): the loops differ in their value
#undef X
    default:
        break;
    }
}

float sl_fold(sl_op op, float a, float b, float c) {
    switch (op) {
#define X(name, library_name, value)                                                                                   \
    case OP_##name:                                                                                                    \
        return (value);
        SL_ARITHMETIC(X)
#undef X
    default:
        return 0;
    }
}

float *sl_spread(const sl_machine *machine, sl_register *r) {
    float value = r->lanes[0];
    for (uint32_t i = SL_BLOCK, end = r->varying ? 0 : whole_blocks(machine->count); i < end; i++)
        r->lanes[i] = value;
    return sl_set_varying(r);
}

void sl_copy(const sl_machine *machine, sl_register *to, const sl_register *from) {
    if (to == from)
        return;
    to->varying = from->varying;
    if (from->varying)
        memcpy(to->lanes, from->lanes, whole_blocks(machine->count) * sizeof(float));
    else
        memcpy(to->lanes, from->lanes, SL_BLOCK * sizeof(float));
}

static inline void run_arithmetic(const sl_machine *m, const sl_instruction *in, sl_register *const *slots) {
    sl_register *to = slots[in->to];
    const sl_register *a = slots[in->a], *b = slots[in->b], *c = slots[in->c];
    if (in->op == OP_SELECT && !a->varying) {
        sl_copy(m, to, a->lanes[0] != 0 ? b : c);
        return;
    }
    uint32_t varying = a->varying | b->varying | c->varying;
    if (varying && (to == a || to == b || to == c))
        sl_spread(m, to);
    const float *const lanes[] = {a->lanes, b->lanes, c->lanes};
    const uint32_t steps[] = {a->varying & SL_BLOCK, b->varying & SL_BLOCK, c->varying & SL_BLOCK};
    arithmetic(in->op, to->lanes, lanes, steps, varying ? whole_blocks(m->count) : SL_BLOCK);
    to->varying = varying;
}

static inline void settle(const sl_machine *m, sl_register *mask) {
    if (!mask->varying)
        return;
    uint32_t on = 0;
    for (uint32_t i = 0; i < m->count; i++)
        on += mask->lanes[i] != 0;
    if (on == 0 || on == m->count)
        sl_set_uniform(mask, on != 0);
}

VECTOR_CLONES bool sl_run(sl_machine *m, const sl_instance *instance, const sl_frame *frame) {
    const sl_program *program = instance->program;
    sl_register *const *slots = frame->slots;
    for (uint32_t next = 0; next < program->instruction_count;) {
        const sl_instruction *in = &program->code[next++];
        switch (in->op) {
        case OP_SETTLE:
            settle(m, slots[in->to]);
            break;
        case OP_JUMP_IF_NONE:
            next = !slots[in->a]->varying && slots[in->a]->lanes[0] == 0 ? (uint32_t)in->to : next;
            break;
        case OP_JUMP_IF_BOUND:
            next = frame->bound[in->a] ? (uint32_t)in->to : next;
            break;
        case OP_REPEAT:
            if ((m->work += next - (uint32_t)in->to) > SL_MOST_WORK)
                return fail_at(m->err, program->sites[in->a].where, "this loop does not end, or runs too long");
            next = (uint32_t)in->to;
            break;
        case OP_CALL: {
            const sl_call call = {m, instance, &program->sites[in->a], slots, slots[in->b]};
            m->work += SL_WORK_PER_CALL;
            if ((call.mask->varying || call.mask->lanes[0] != 0) && !call.site->native->run(&call))
                return error_locate(m->err, call.site->where);
            break;
        }
        default:
            run_arithmetic(m, in, slots);
        }
    }
    return true;
}

bool sl_machine_start(sl_machine *m) {
    return (m->globals = sl_registers(&m->memory, G_COUNT, SL_MOST_POINTS, m->err));
}

void sl_begin_batch(sl_machine *m) {
    m->lights_are_current = false;
    m->work = m->draws = 0;
    for (int i = G_L; i <= G_NONSPECULAR; i++)
        sl_set_uniform(m->globals[i], 0);
}

static sl_frame *frame_for(sl_machine *m, const sl_program *program) {
    while (m->frame_count <= program->number)
        if (!ARENA_APPEND(&m->memory, m->frames, m->frame_count, m->err))
            return NULL;
    if (m->frames[program->number].slots)
        return &m->frames[program->number];
    uint32_t own_count = program->slot_count - G_COUNT;
    sl_register **table = ARENA_NEW(&m->memory, sl_register *, program->constant_count + program->slot_count, m->err);
    sl_register **own = sl_registers(&m->memory, own_count, SL_MOST_POINTS, m->err);
    bool *bound = ARENA_NEW(&m->memory, bool, program->parameter_count, m->err);
    if (!table || !own || !bound)
        return NULL;
    for (uint32_t i = program->constant_count; i--;)
        *table++ = program->constants[i];
    memcpy(table, m->globals, G_COUNT * sizeof *table);
    memcpy(table + G_COUNT, own, own_count * sizeof *table);
    m->frames[program->number] = (sl_frame){table, bound};
    return &m->frames[program->number];
}

const sl_frame *sl_load(sl_machine *m, const sl_instance *instance) {
    const sl_program *program = instance->program;
    const sl_frame *frame = frame_for(m, program);
    for (uint32_t i = 0; frame && i < program->parameter_count; i++) {
        const sl_parameter *p = &program->parameters[i];
        frame->bound[i] = instance->values[i] != NULL;
        for (uint32_t k = 0; frame->bound[i] && k < sl_float_count(p->type, p->length); k++)
            sl_set_uniform(frame->slots[p->first + (sl_slot)k], instance->values[i][k]);
    }
    return frame;
}

/* Central inside a run of values, and of second order at its ends, so that neighbouring grids agree. */
static inline void differences(const float *in, float *out, size_t count, size_t step, size_t width) {
    size_t last = (count - 1) * step;
    for (size_t i = step; i < last; i++)
        out[i] = (in[i + step] - in[i - step]) / 2;
    for (size_t k = 0; k < width; k++) {
        const float *low = in + k, *high = in + last + k;
        float first_step = low[step] - low[0], last_step = high[0] - *(high - step);
        out[k] = count > 2 ? (3 * first_step - (low[2 * step] - low[step])) / 2 : first_step;
        out[last + k] = count > 2 ? (3 * last_step - (*(high - step) - *(high - 2 * step))) / 2 : last_step;
    }
}

VECTOR_CLONES void sl_difference(const sl_machine *m, const sl_register *of, int axis, float *out) {
    uint32_t own = sl_own_count(m);
    if (!of->varying || m->layout == SL_SCATTERED) {
        memset(out, 0, m->count * sizeof *out);
    } else if (m->layout == SL_TRIPLES) {
        for (uint32_t i = 0; i < own; i++)
            out[i] = out[own + i] = out[2 * own + i] = of->lanes[(uint32_t)(axis + 1) * own + i] - of->lanes[i];
    } else if (axis == 0) {
        for (uint32_t row = 0; row < m->count; row += m->row_length)
            differences(of->lanes + row, out + row, m->row_length, 1, 1);
    } else {
        differences(of->lanes, out, m->count / m->row_length, m->row_length, m->row_length);
    }
}
