/* A varying register stands for a value that is not known, and a varying mask for a branch that some point may take. */
#include "renderman/sl/dry_run.h"

static bool is_off(const sl_register *mask) { return !mask->varying && mask->lanes[0] == 0; }

/* Whether one known operand decides a logical operation, whatever the other is. */
static bool is_decided(sl_op op, const sl_register *a, const sl_register *b) {
    if ((op != OP_AND && op != OP_AND_NOT && op != OP_OR) || (a->varying && b->varying))
        return false;
    float with[2];
    for (int guess = 0; guess < 2; guess++)
        with[guess] = sl_fold(op, a->varying ? (float)guess : a->lanes[0], b->varying ? (float)guess : b->lanes[0], 0);
    return with[0] == with[1];
}

/* Its first lane tells it from other unknown values. */
static void set_unknown(sl_machine *m, sl_register *r) { sl_spread(m, r)[0] = (float)++m->draws; }

static void calculate(sl_machine *m, const sl_instruction *in, sl_register *const *slots) {
    const sl_register *a = slots[in->a], *b = slots[in->b], *c = slots[in->c];
    if (in->op == OP_SELECT && !a->varying)
        sl_copy(m, slots[in->to], is_off(a) ? c : b);
    else if (!(a->varying | b->varying | c->varying) || is_decided(in->op, a, b))
        sl_set_uniform(slots[in->to], sl_fold(in->op, a->lanes[0], b->lanes[0], c->lanes[0]));
    else if ((in->op == OP_AND || in->op == OP_AND_NOT) && !b->varying)
        sl_copy(m, slots[in->to], a);
    else if (in->op == OP_AND_NOT && a->varying &&
             a->lanes[0] == b->lanes[0]) /* all that came here leave, as by return */
        sl_set_uniform(slots[in->to], 0);
    else
        set_unknown(m, slots[in->to]);
}

static void forget(const sl_call *call, const sl_operand *value) {
    for (uint32_t part = 0; part < sl_float_count(value->type, value->length); part++)
        set_unknown(call->machine, sl_part(call, value, part));
}

static void call_native(const sl_call *call, void (*on_file)(const sl_call *call)) {
    const sl_site *site = call->site;
    if (site->native->needs & (SL_NEEDS_CLOUD | SL_READS_FILE))
        on_file(call);
    if (site->native->needs & SL_NEEDS_CLOUD) {
        sl_set_uniform(sl_result(call, 0), 1);
        return;
    }
    bool writes_some_points = site->native->needs & SL_WRITES_ARGUMENTS && call->mask->varying;
    if (!(site->native->needs & SL_VARIES) && !writes_some_points && sl_all_uniform(call) && site->native->run(call))
        return;
    forget(call, &site->result);
    for (const sl_operand *output = site->arguments; output < site->arguments + site->argument_count; output++)
        if (site->native->needs & SL_WRITES_ARGUMENTS && output->writable && output->type != SL_STRING)
            forget(call, output);
}

void sl_dry_run(sl_machine *m, const sl_instance *instance, const sl_frame *frame,
                void (*on_file)(const sl_call *call)) {
    const sl_program *program = instance->program;
    sl_register *const *slots = frame->slots;
    for (uint32_t next = 0; next < program->instruction_count && m->work++ < SL_MOST_WORK;) {
        const sl_instruction *in = &program->code[next++];
        bool jumps = false;
        if (in->op == OP_JUMP_IF_NONE)
            jumps = is_off(slots[in->a]);
        else if (in->op == OP_JUMP_IF_BOUND)
            jumps = frame->bound[in->a];
        else if (in->op == OP_REPEAT)
            jumps = !slots[in->b]->varying;
        else if (in->op == OP_CALL && !is_off(slots[in->b]))
            call_native(&(sl_call){m, instance, &program->sites[in->a], slots, slots[in->b]}, on_file);
        else if (in->op < OP_SETTLE)
            calculate(m, in, slots);
        next = jumps ? (uint32_t)in->to : next;
    }
}
