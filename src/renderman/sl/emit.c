/* Slots, instructions, assignments and masks. */
#include "renderman/sl/compiler.h"

enum { MOST_INSTRUCTIONS = 1 << 20 };

uint32_t sl_emit_raw(compiler *c, sl_instruction instruction) {
    sl_program *p = &c->program;
    if (p->instruction_count == MOST_INSTRUCTIONS)
        sl_complain(c, c->at, "the shader is too large once its functions are inlined");
    sl_instruction *added =
        sl_spend_work(c, 16) ? ARENA_APPEND(c->scratch, p->code, p->instruction_count, c->err) : NULL;
    c->failed |= !added;
    if (added)
        *added = instruction;
    return p->instruction_count - 1;
}

void land_jump(compiler *c, uint32_t from) {
    if (!c->failed)
        c->program.code[from].to = (sl_slot)c->program.instruction_count;
}

sl_slot sl_constant(compiler *c, float number) {
    enum { SEARCHED = 256 };
    for (uint32_t i = 0; i < MIN(c->constant_count, SEARCHED); i++)
        if (float_bits(c->constants[i]) == float_bits(number))
            return -1 - (sl_slot)i;
    float *added =
        sl_spend_work(c, SEARCHED) ? ARENA_APPEND(c->scratch, c->constants, c->constant_count, c->err) : NULL;
    c->failed |= !added;
    if (!added)
        return ZERO;
    *added = number;
    return -(sl_slot)c->constant_count;
}

bool sl_constant_of(const compiler *c, sl_slot slot, float *number) {
    *number = slot < 0 && !c->failed ? c->constants[-1 - slot] : 0;
    return slot < 0;
}

static sl_slot new_slots(compiler *c, uint32_t count) {
    if (count > (uint32_t)(SL_MOST_SLOTS - c->next_slot)) {
        sl_complain(c, c->at, "the shader needs more than %d floats at once", SL_MOST_SLOTS);
        return G_COUNT;
    }
    c->next_slot += (sl_slot)count;
    c->program.slot_count = MAX(c->program.slot_count, (uint32_t)c->next_slot);
    return c->next_slot - (sl_slot)count;
}

sl_slot sl_emit(compiler *c, sl_op op, sl_slot a, sl_slot b, sl_slot third) {
    float x, y, z;
    if (sl_constant_of(c, a, &x) && sl_constant_of(c, b, &y) && sl_constant_of(c, third, &z))
        return sl_constant(c, sl_fold(op, x, y, z));
    sl_slot to = new_slots(c, 1);
    sl_emit_raw(c, (sl_instruction){op, to, a, b, third});
    return to;
}

static sl_operand operand_from(sl_type type, uint32_t length, sl_slot first) {
    sl_operand operand = {type, length};
    for (uint32_t i = 0; i < sl_width(type); i++)
        operand.slots[i] = first + (sl_slot)i;
    return operand;
}

value sl_new_value(compiler *c, sl_type type, uint32_t length) {
    return (value){operand_from(type, length, new_slots(c, sl_float_count(type, length)))};
}

value sl_scalar(sl_type type, sl_slot slot, bool varies) { return (value){{type, .slots = {slot}}, varies}; }

value global_value(compiler *c, sl_type type, enum sl_global first) {
    c->program.globals_used |= (uint64_t)1 << first;
    return (value){operand_from(type, 0, (sl_slot)first), true};
}

uint32_t sl_add_site(compiler *c, const sl_token *where) {
    sl_program *p = &c->program;
    sl_site *site = sl_spend_work(c, 512) ? ARENA_APPEND(c->scratch, p->sites, p->site_count, c->err) : NULL;
    c->failed |= !site;
    if (site)
        site->where = user_location(c, where);
    return p->site_count - 1;
}

value emit_native(compiler *c, const sl_token *where, const sl_native *native, sl_type result, const value *arguments,
                  uint32_t count) {
    value made = sl_new_value(c, result, 0);
    uint32_t index = sl_add_site(c, where);
    sl_operand *operands = sl_spend_work(c, 128 * count) ? sl_scratch_new(c, count * sizeof *operands) : NULL;
    if (!operands)
        return made;
    made.varies = native->needs & SL_VARIES;
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = arguments[i].operand;
        operands[i].writable &= !arguments[i].is_picked;
        made.varies |= arguments[i].varies;
    }
    sl_site *site = &c->program.sites[index];
    *site = (sl_site){site->where, native, count, operands, made.operand};
    c->program.needs |= native->needs;
    sl_emit_raw(c, (sl_instruction){OP_CALL, .a = (sl_slot)index, .b = current_mask(c)});
    return made;
}

int conversion_cost(sl_type from, sl_type to) {
    if (from == to)
        return 0;
    if (sl_is_triple(from) && sl_is_triple(to))
        return from == SL_COLOR || to == SL_COLOR ? 8 : 1;
    return from != SL_FLOAT ? -1 : sl_is_triple(to) ? 4 : to == SL_MATRIX ? 6 : -1;
}

value sl_convert(compiler *c, const sl_token *where, value from, sl_type to) {
    sl_type type = from.operand.type;
    if (from.operand.length || conversion_cost(type, to) < 0)
        sl_complain(c, where, "expected a %s, found %s%s", sl_type_name(to),
                    from.operand.length ? "an array of " : "a ", sl_type_name(type));
    if (type == SL_FLOAT && to != SL_FLOAT) {
        from = sl_scalar(to, from.operand.slots[0], from.varies);
        for (uint32_t i = 1; i < sl_width(to); i++)
            from.operand.slots[i] = to == SL_MATRIX && i % 5 ? ZERO : from.operand.slots[0];
    }
    from.operand.type = to;
    from.operand.length = 0;
    return from;
}

/* Whether writing `to` in order would overwrite a float of `from` before it is read. */
static bool overlaps(const sl_operand *to, const sl_operand *from) {
    for (uint32_t read = 1; !to->length && read < sl_width(to->type); read++)
        for (uint32_t written = 0; written < read; written++)
            if (to->slots[written] == from->slots[read])
                return true;
    return false;
}

void copy_slots(compiler *c, const sl_operand *to, const sl_operand *from, sl_slot mask) {
    if (c->failed)
        return;
    sl_operand source = *from;
    if (overlaps(to, from)) {
        source = sl_new_value(c, to->type, 0).operand;
        copy_slots(c, &source, from, ONE);
    }
    for (uint32_t i = 0; i < sl_float_count(to->type, to->length); i++) {
        sl_slot target = sl_slot_of(to, i), slot = sl_slot_of(&source, i);
        sl_emit_raw(c, mask == ONE ? (sl_instruction){OP_COPY, target, slot, UNUSED, UNUSED}
                                   : (sl_instruction){OP_SELECT, target, mask, slot, target});
    }
}

/* The mask of the points whose index picks float `i` of a triple or matrix. */
static sl_slot picks(compiler *c, sl_slot index, uint32_t i) {
    return sl_emit(c, OP_EQUAL, sl_emit(c, OP_FLOOR, index, UNUSED, UNUSED), sl_constant(c, (float)i), UNUSED);
}

static void assign_picked(compiler *c, const sl_token *where, const value *target, value from) {
    if (target->whole.length) {
        value arguments[] = {{target->whole}, sl_scalar(SL_FLOAT, target->index, true), from};
        emit_native(c, where, sl_find_native(c->language, "__set_element"), SL_VOID, arguments, 3);
        return;
    }
    for (uint32_t i = 0; i < sl_width(target->whole.type); i++) {
        value part = sl_scalar(SL_FLOAT, target->whole.slots[i], true);
        copy_slots(c, &part.operand, &from.operand,
                   sl_emit(c, OP_AND, current_mask(c), picks(c, target->index, i), UNUSED));
    }
}

void sl_assign(compiler *c, const sl_token *where, const value *target, value from) {
    sl_variable *variable = target->variable;
    if (!target->operand.writable)
        sl_complain(c, where,
                    "this cannot be assigned to: it is not a variable, or is a parameter without \"output\", or is a "
                    "global that this kind of shader only reads");
    if (!target->operand.length)
        from = sl_convert(c, where, from, target->operand.type);
    else if (from.operand.length != target->operand.length ||
             sl_width(from.operand.type) != sl_width(target->operand.type) ||
             conversion_cost(from.operand.type, target->operand.type) < 0)
        sl_complain(c, where, "expected an array of %u %s", target->operand.length, sl_type_name(target->operand.type));
    if (variable && variable->is_uniform && from.varies)
        sl_complain(c, where, "a varying value cannot be assigned to a uniform variable");
    if (variable)
        variable->varies |= from.varies;
    if (target->is_picked)
        assign_picked(c, where, target, from);
    else
        copy_slots(c, &target->operand, &from.operand,
                   variable && variable->mask_level == c->mask_level ? ONE : current_mask(c));
}

static value pick_at_run_time(compiler *c, const sl_token *where, value whole, value index) {
    value picked = sl_scalar(SL_FLOAT, ZERO, false);
    if (whole.operand.length) {
        value arguments[] = {whole, index};
        picked = emit_native(c, where, sl_find_native(c->language, "__element"), whole.operand.type, arguments, 2);
    } else {
        for (uint32_t i = 0; i < sl_width(whole.operand.type); i++)
            picked.operand.slots[0] = sl_emit(c, OP_SELECT, picks(c, index.operand.slots[0], i), whole.operand.slots[i],
                                              picked.operand.slots[0]);
    }
    picked.operand.writable = whole.operand.writable && !whole.is_picked;
    return (value){picked.operand, whole.varies || index.varies, whole.variable,
                   true,           index.operand.slots[0],       whole.operand};
}

value pick_element(compiler *c, const sl_token *where, value whole, value index) {
    const sl_operand *of = &whole.operand;
    uint32_t count = of->length ? of->length : sl_width(of->type);
    float number;
    if (!of->length && of->type == SL_STRING) {
        value named = sl_scalar(SL_STRING, of->slots[0], whole.varies);
        named.operand.has_channel = true;
        named.operand.slots[1] = index.operand.slots[0];
        return named;
    }
    if (!of->length && count < 3)
        sl_complain(c, where, "a %s has no elements", sl_type_name(of->type));
    if (!sl_constant_of(c, index.operand.slots[0], &number))
        return pick_at_run_time(c, where, whole, index);
    if (!(number >= 0 && number < (float)count)) {
        sl_complain(c, where, "the index %g is outside 0 to %u", (double)number, count - 1);
        return whole;
    }
    value element = {.varies = whole.varies, .variable = whole.variable};
    element.operand = of->length ? operand_from(of->type, 0, sl_slot_of(of, (uint32_t)number * sl_width(of->type)))
                                 : operand_from(SL_FLOAT, 0, of->slots[(uint32_t)number]);
    element.operand.writable = of->writable && !whole.is_picked;
    return element;
}

static void narrow_mask(compiler *c, sl_slot mask, sl_op op, sl_slot from, sl_slot condition) {
    sl_emit_raw(c, (sl_instruction){op, mask, from, condition, UNUSED});
    sl_emit_raw(c, (sl_instruction){OP_SETTLE, mask});
}

uint32_t open_mask(compiler *c, sl_op op, sl_slot condition) {
    sl_slot mask = new_slots(c, 1);
    narrow_mask(c, mask, op, current_mask(c), condition);
    c->masks[++c->mask_level] = mask;
    return sl_emit_raw(c, (sl_instruction){OP_JUMP_IF_NONE, .a = mask});
}

void close_mask(compiler *c, uint32_t opened) {
    land_jump(c, opened);
    c->mask_level--;
}

void leave_masks(compiler *c, uint32_t level) {
    for (; level <= c->mask_level; level++)
        narrow_mask(c, c->masks[level], OP_AND_NOT, c->masks[level], current_mask(c));
}
