#include "renderman/sl/compiler.h"

static void parse_block(compiler *c) {
    const sl_symbol *scope = c->scope, *block_start = c->block_start;
    c->block_start = c->scope;
    while (sl_peek(c)->kind != TOKEN_END && !token_is(sl_peek(c), "}")) {
        if (starts_declaration(c))
            sl_parse_declaration(c);
        else
            sl_parse_statement(c);
    }
    sl_expect(c, "}");
    c->scope = scope, c->block_start = block_start;
}

static void parse_masked(compiler *c, sl_op op, sl_slot condition) {
    uint32_t opened = open_mask(c, op, condition);
    sl_parse_statement(c);
    close_mask(c, opened);
}

/* A chain of "else if" is a loop here, so that a long one does not count as nesting. */
static void parse_if(compiler *c) {
    uint32_t undecided = open_mask(c, OP_AND, ONE);
    sl_slot first_free = c->next_slot;
    for (bool chained = true; chained && !c->failed; c->next_slot = first_free) {
        sl_expect(c, "(");
        sl_slot condition =
            sl_emit(c, OP_OR, sl_parse_condition(c), ZERO, UNUSED); /* the branch may change the variable */
        sl_expect(c, ")");
        parse_masked(c, OP_AND, condition);
        if (!sl_accept(c, "else"))
            break;
        sl_emit_raw(c, (sl_instruction){OP_AND_NOT, current_mask(c), current_mask(c), condition, UNUSED});
        sl_emit_raw(c, (sl_instruction){OP_SETTLE, current_mask(c)});
        if (!(chained = sl_accept(c, "if")))
            parse_masked(c, OP_AND, ONE);
    }
    close_mask(c, undecided);
}

typedef struct open_loop {
    loop_frame frame;
    uint32_t opened, top, exit, site;
} open_loop;

static void begin_loop(compiler *c, const sl_token *keyword, open_loop *loop) {
    loop->site = sl_add_site(c, keyword);
    loop->opened = open_mask(c, OP_AND, ONE);
    loop->frame = (loop_frame){c->loop, c->mask_level};
    loop->top = c->program.instruction_count;
}

static void continue_while(compiler *c, open_loop *loop, sl_slot condition) {
    sl_emit_raw(c, (sl_instruction){OP_AND, current_mask(c), current_mask(c), condition, UNUSED});
    sl_emit_raw(c, (sl_instruction){OP_SETTLE, current_mask(c)});
    loop->exit = sl_emit_raw(c, (sl_instruction){OP_JUMP_IF_NONE, .a = current_mask(c)});
}

static void parse_loop_body(compiler *c, open_loop *loop, sl_slot condition) {
    c->loop = &loop->frame;
    parse_masked(c, OP_AND, condition);
    c->loop = loop->frame.outer;
}

static void end_loop(compiler *c, const open_loop *loop) {
    sl_emit_raw(c, (sl_instruction){OP_REPEAT, (sl_slot)loop->top, (sl_slot)loop->site, current_mask(c)});
    land_jump(c, loop->exit);
    close_mask(c, loop->opened);
}

static void parse_while(compiler *c, const sl_token *keyword) {
    open_loop loop;
    begin_loop(c, keyword, &loop);
    sl_expect(c, "(");
    continue_while(c, &loop, sl_parse_condition(c));
    sl_expect(c, ")");
    parse_loop_body(c, &loop, ONE);
    end_loop(c, &loop);
}

static void parse_effects(compiler *c, const char *closer) {
    for (bool more = !token_is(sl_peek(c), closer); more && !c->failed; more = sl_accept(c, ","))
        sl_parse_expression(c, SL_VOID);
    sl_expect(c, closer);
}

static void parse_for(compiler *c, const sl_token *keyword) {
    const sl_symbol *scope = c->scope, *block_start = c->block_start;
    c->block_start = c->scope;
    sl_expect(c, "(");
    if (starts_declaration(c))
        sl_parse_declaration(c);
    else
        parse_effects(c, ";");
    open_loop loop;
    begin_loop(c, keyword, &loop);
    continue_while(c, &loop, token_is(sl_peek(c), ";") ? ONE : sl_parse_condition(c));
    sl_expect(c, ";");
    const sl_token *step = c->at;
    sl_skip_to(c, ")");
    sl_expect(c, ")");
    parse_loop_body(c, &loop, ONE);
    const sl_token *after = c->at;
    c->at = step;
    parse_effects(c, ")");
    c->at = after;
    end_loop(c, &loop);
    c->scope = scope, c->block_start = block_start;
}

static void parse_exit(compiler *c, const sl_token *keyword) {
    const loop_frame *loop = c->loop;
    double levels = sl_peek(c)->kind == TOKEN_NUMBER ? sl_advance(c)->number : 1;
    for (int level = 1; loop && level < levels; level++)
        loop = loop->outer;
    if (loop && levels >= 1)
        leave_masks(c, loop->mask_level + token_is(keyword, "continue"));
    else
        sl_complain(c, keyword, "%s is not inside %s", keyword->text, levels > 1 ? "that many loops" : "a loop");
    sl_expect(c, ";");
}

static void parse_return(compiler *c, const sl_token *keyword) {
    inlining *in = c->inlined;
    if (in && in->function->result != SL_VOID) {
        value returned = sl_parse_as(c, in->function->result);
        copy_slots(c, &in->result.operand, &returned.operand, in->has_returned || c->loop ? current_mask(c) : ONE);
        in->result.varies |= returned.varies;
        in->has_returned = true;
    } else if (!token_is(sl_peek(c), ";")) {
        sl_complain(c, keyword, "only a function with a type can return a value");
    }
    sl_expect(c, ";");
    if (!in || c->at != in->function->body_end || c->mask_level != in->mask_level)
        leave_masks(c, in ? in->mask_level : 1);
}

/* Whether `direction` lies in the cone that the last two arguments give; true when they are absent. */
static sl_slot within_cone(compiler *c, const sl_token *keyword, value direction, const value *cone, uint32_t count) {
    if (count == 0)
        return ONE;
    value arguments[] = {direction, cone[0], cone[1]};
    return call_library(c, keyword, "__in_cone", SL_FLOAT, arguments, 3).operand.slots[0];
}

/* Reads up to four arguments, and pads them with zeros. */
static uint32_t parse_light_arguments(compiler *c, value *arguments) {
    uint32_t count = 0;
    for (int i = 0; i < 4; i++)
        arguments[i] = sl_scalar(SL_FLOAT, ZERO, false);
    sl_expect(c, "(");
    for (bool more = !token_is(sl_peek(c), ")"); more && !c->failed; more = count < 4 && sl_accept(c, ","))
        arguments[count++] = sl_parse_expression(c, SL_VOID);
    sl_expect(c, ")");
    return count;
}

static void parse_illuminance(compiler *c, const sl_token *keyword) {
    value given[4];
    uint32_t count = parse_light_arguments(c, given), skipped = given[0].operand.type == SL_STRING;
    if (c->program.kind == SL_LIGHT && !c->only_checking)
        sl_complain(c, keyword, "a light shader cannot gather light from other lights");
    if (c->in_light_loop)
        sl_complain(c, keyword, "illuminance, diffuse() and specular() cannot be used inside illuminance");
    if (count - skipped != 1 && count - skipped != 3)
        sl_complain(c, keyword, "illuminance takes ([category,] position) or ([category,] position, axis, angle)");
    if (c->failed)
        return;
    value position = sl_convert(c, keyword, given[skipped], SL_POINT);
    value arguments[] = {sl_new_value(c, SL_FLOAT, 0), sl_new_value(c, SL_POINT, 0),
                         skipped ? sl_convert(c, keyword, given[0], SL_STRING) : sl_scalar(SL_STRING, ZERO, false)};
    sl_emit_raw(c, (sl_instruction){OP_COPY, arguments[0].operand.slots[0], ZERO, UNUSED, UNUSED});
    copy_slots(c, &arguments[1].operand, &position.operand, ONE);
    open_loop loop;
    begin_loop(c, keyword, &loop);
    value more = emit_native(c, keyword, sl_find_native(c->language, "__next_light"), SL_FLOAT, arguments, 3);
    continue_while(c, &loop, more.operand.slots[0]);
    c->in_light_loop = true;
    parse_loop_body(c, &loop,
                    within_cone(c, keyword, global_value(c, SL_VECTOR, G_L), given + skipped + 1, count - skipped - 1));
    c->in_light_loop = false;
    end_loop(c, &loop);
}

static void parse_emission(compiler *c, const sl_token *keyword) {
    value given[4], toward = global_value(c, SL_VECTOR, G_LIGHT_L), solar = global_value(c, SL_FLOAT, G_SOLAR);
    uint32_t count = parse_light_arguments(c, given);
    bool is_solar = token_is(keyword, "solar");
    if (c->program.kind != SL_LIGHT && !c->only_checking)
        sl_complain(c, keyword, "%s belongs in a light shader", keyword->text);
    if (is_solar ? count != 0 && count != 2 : count != 1 && count != 3)
        sl_complain(c, keyword,
                    is_solar ? "solar takes () or (axis, angle)" : "illuminate takes (from) or (from, axis, angle)");
    if (c->failed)
        return;
    value direction = sl_convert(c, keyword, given[0], SL_VECTOR);
    if (!is_solar)
        direction = apply_operator(c, keyword, "-", global_value(c, SL_POINT, G_PS), direction);
    else if (count == 0) /* light from everywhere arrives along the normal */
        direction = apply_operator(c, keyword, "-", direction, global_value(c, SL_VECTOR, G_N));
    copy_slots(c, &toward.operand, &direction.operand, current_mask(c));
    sl_emit_raw(c, (sl_instruction){OP_COPY, solar.operand.slots[0], is_solar ? ONE : ZERO, UNUSED, UNUSED});
    c->program.is_ambient = false;
    parse_masked(c, OP_AND, within_cone(c, keyword, toward, given + 1, is_solar ? 0 : count - 1));
}

void sl_parse_statement(compiler *c) {
    if (!sl_descend(c))
        return;
    sl_slot first_free = c->next_slot;
    const sl_token *t = sl_peek(c);
    if (sl_accept(c, "{"))
        parse_block(c);
    else if (sl_accept(c, "if"))
        parse_if(c);
    else if (sl_accept(c, "while"))
        parse_while(c, t);
    else if (sl_accept(c, "for"))
        parse_for(c, t);
    else if (sl_accept(c, "break") || sl_accept(c, "continue"))
        parse_exit(c, t);
    else if (sl_accept(c, "return"))
        parse_return(c, t);
    else if (sl_accept(c, "illuminance"))
        parse_illuminance(c, t);
    else if (sl_accept(c, "illuminate") || sl_accept(c, "solar"))
        parse_emission(c, t);
    else if (token_is(t, "gather") && token_is(t + 1, "("))
        sl_complain(c, t, "gather is not supported; use occlusion(), indirectdiffuse() or environment(\"raytrace\")");
    else
        parse_effects(c, ";");
    c->next_slot = first_free;
    c->nesting--;
}
