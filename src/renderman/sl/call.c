/* Choosing among the functions of a name, and calling or inlining the chosen one. */
#include "renderman/sl/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char UNSUPPORTED[] = "photonmap bump atmosphere displacement surface incident opposite attribute option "
                                  "rendererinfo textureinfo rayinfo shadername match raylabel caustic ambience "
                                  "filterstep shadowmap subsurface";

/* The type that every function of this name takes at that place, or SL_VOID. */
static sl_type agreed_type(compiler *c, const sl_token *name, uint32_t place) {
    sl_type agreed = SL_VOID;
    for (const sl_symbol *s = c->scope; s && sl_spend_work(c, 1); s = s->outer) {
        if (s->id != name->id || !s->function || place >= s->function->formal_count)
            continue;
        sl_type type = s->function->formals[place].declared.type;
        if (agreed != SL_VOID && sl_width(agreed) != sl_width(type))
            return SL_VOID;
        agreed = type;
    }
    return agreed;
}

uint32_t sl_parse_arguments(compiler *c, const sl_token *function_name, value *arguments) {
    uint32_t count = 0;
    sl_expect(c, "(");
    for (bool more = !token_is(sl_peek(c), ")"); more && !c->failed; more = sl_accept(c, ",")) {
        if (count == MOST_ARGUMENTS) {
            sl_complain(c, c->at, "a call takes at most %d arguments", MOST_ARGUMENTS);
        } else {
            arguments[count] = sl_parse_expression(c, agreed_type(c, function_name, count));
            count++;
        }
    }
    sl_expect(c, ")");
    return count;
}

/* Lower is better, and -1 does not fit. */
static int cost_of(const sl_function *f, const value *arguments, uint32_t count, sl_type hint) {
    if (count < f->formal_count || (count > f->formal_count && !f->is_variadic))
        return -1;
    int cost = 0;
    for (uint32_t i = 0; i < f->formal_count; i++) {
        const sl_formal *formal = &f->formals[i];
        const sl_operand *given = &arguments[i].operand;
        int change = conversion_cost(given->type, formal->declared.type);
        bool by_place = formal->is_array || formal->declared.is_output;
        if (change < 0 || formal->is_array != (given->length > 0) ||
            (by_place && sl_width(given->type) != sl_width(formal->declared.type)))
            return -1;
        cost += change;
    }
    int result_cost = hint == SL_VOID || f->result == hint ? 0 : sl_width(f->result) == sl_width(hint) ? 1 : 2;
    return 16 * cost + 4 * result_cost + 2 * f->is_variadic + f->in_library;
}

static void explain_mismatch(compiler *c, const sl_token *where, const char *name, bool exists, const value *arguments,
                             uint32_t count) {
    char types[200] = "";
    for (size_t i = 0, length = 0; i < count && length < sizeof types; i++)
        length += (size_t)snprintf(types + length, sizeof types - length, "%s%s%s", i ? ", " : "",
                                   sl_type_name(arguments[i].operand.type), arguments[i].operand.length ? "[]" : "");
    if (exists)
        sl_complain(c, where, "no form of %s() takes (%s)", name, types);
    else if (word_index(UNSUPPORTED, name) >= 0)
        sl_complain(c, where, "the function %s() is not supported", name);
    else
        sl_complain(c, where, "unknown function %s()", name);
}

/* Among equals, the library's first and the user's latest. */
static const sl_function *choose(compiler *c, const sl_symbol *scope, const sl_token *where, const char *name,
                                 sl_type hint, const value *arguments, uint32_t count) {
    const sl_function *best = NULL;
    int best_cost = 0;
    bool exists = false;
    for (const sl_symbol *s = scope; s && sl_spend_work(c, 1); s = s->outer) {
        if (!s->function || s->function->name->text != name)
            continue;
        exists = true;
        int cost = cost_of(s->function, arguments, count, hint);
        if (cost >= 0 && (!best || cost < best_cost || (cost == best_cost && best->in_library))) {
            best = s->function;
            best_cost = cost;
        }
    }
    if (!best)
        explain_mismatch(c, where, name, exists, arguments, count);
    return best;
}

static value apply_op(compiler *c, const sl_function *f, const value *arguments) {
    value result = {{f->result}};
    for (uint32_t i = 0; i < sl_width(f->result); i++) {
        sl_slot slots[3] = {UNUSED, UNUSED, UNUSED};
        for (uint32_t k = 0; k < MIN(f->formal_count, 3); k++) {
            slots[k] = arguments[k].operand.slots[sl_width(arguments[k].operand.type) > 1 ? i : 0];
            result.varies |= arguments[k].varies;
        }
        result.operand.slots[i] = sl_emit(c, f->op, slots[0], slots[1], slots[2]);
    }
    return result;
}

static void bind_formal(compiler *c, const sl_formal *formal, const value *argument) {
    sl_symbol symbol = {.operand = argument->operand, .variable = argument->variable};
    symbol.operand.writable = formal->declared.is_output;
    if (!formal->declared.is_output || !symbol.variable || argument->is_picked) {
        if (!(symbol.variable = new_variable(c, symbol.operand, (sl_declared){0})))
            return;
        symbol.variable->varies = argument->varies;
        symbol.variable->mask_level = 0;
    }
    sl_add_symbol(c, formal->name, symbol);
}

static value inline_body(compiler *c, const sl_token *where, const sl_function *f, const value *arguments) {
    inlining frame = {c->inlined, f, where, sl_new_value(c, f->result, 0)};
    for (const inlining *in = c->inlined; in; in = in->caller)
        if (in->function == f)
            sl_complain(c, where, "%s() calls itself; the shading language has no recursion", f->name->text);
    if (!sl_descend(c))
        return frame.result;
    struct {
        const sl_token *at;
        const sl_symbol *scope, *block_start;
        loop_frame *loop;
        sl_slot next_slot;
    } caller = {c->at, c->scope, c->block_start, c->loop, c->next_slot};
    c->at = f->body, c->scope = c->block_start = f->scope, c->loop = NULL, c->inlined = &frame;
    for (uint32_t i = 0; i < f->formal_count; i++)
        bind_formal(c, &f->formals[i], &arguments[i]);
    for (uint32_t i = 0; i < sl_width(f->result); i++)
        sl_emit_raw(c, (sl_instruction){OP_COPY, frame.result.operand.slots[i], ZERO, UNUSED, UNUSED});
    uint32_t opened = open_mask(c, OP_AND, ONE);
    frame.mask_level = c->mask_level;
    sl_parse_statement(c);
    close_mask(c, opened);
    if (f->result != SL_VOID && !frame.has_returned)
        sl_complain(c, f->name, "%s() must return a %s", f->name->text, sl_type_name(f->result));
    c->at = caller.at, c->scope = caller.scope, c->block_start = caller.block_start, c->loop = caller.loop;
    c->next_slot = caller.next_slot, c->inlined = frame.caller;
    c->nesting--;
    return frame.result;
}

static void prepare_arguments(compiler *c, const sl_token *where, const sl_function *f, value *arguments) {
    for (uint32_t i = 0; i < f->formal_count; i++) {
        const sl_formal *formal = &f->formals[i];
        if (formal->declared.is_output && !arguments[i].operand.writable)
            sl_complain(c, where, "argument %u of %s() is an output, so it must be a variable", i + 1, f->name->text);
        if (formal->declared.is_uniform && arguments[i].varies)
            sl_complain(c, where, "argument %u of %s() must be uniform", i + 1, f->name->text);
        if (!formal->is_array)
            arguments[i] = sl_convert(c, where, arguments[i], formal->declared.type);
    }
}

static value call(compiler *c, const sl_token *where, const sl_function *f, value *arguments, uint32_t count) {
    if (f)
        prepare_arguments(c, where, f, arguments);
    if (!f || c->failed)
        return sl_scalar(SL_FLOAT, ZERO, false);
    if (f->native)
        return emit_native(c, where, f->native, f->result, arguments, count);
    if (!f->body)
        return apply_op(c, f, arguments);
    value result = inline_body(c, where, f, arguments);
    for (uint32_t i = 0; i < count; i++)
        if (f->formals[i].declared.is_output && arguments[i].is_picked)
            sl_assign(c, where, &arguments[i], arguments[i]);
    return result;
}

/* min() and max() take any number of arguments, two at a time. */
static uint32_t fold_extremes(compiler *c, const sl_token *name, value *arguments, uint32_t count) {
    for (; count > 2 && (token_is(name, "min") || token_is(name, "max")); count--)
        arguments[count - 2] = call_library(c, name, name->text, SL_VOID, &arguments[count - 2], 2);
    return count;
}

value sl_parse_call(compiler *c, const sl_token *name, sl_type hint) {
    value result = sl_scalar(SL_FLOAT, ZERO, false), *arguments = malloc(MOST_ARGUMENTS * sizeof *arguments);
    if (!arguments) {
        sl_complain(c, name, "out of memory");
        return result;
    }
    uint32_t count = fold_extremes(c, name, arguments, sl_parse_arguments(c, name, arguments));
    if (token_is(name, "arraylength") && count == 1 && arguments->operand.length)
        result.operand.slots[0] = sl_constant(c, (float)arguments->operand.length);
    else
        result = call(c, name, choose(c, c->scope, name, name->text, hint, arguments, count), arguments, count);
    free(arguments);
    return result;
}

value call_library(compiler *c, const sl_token *where, const char *name, sl_type hint, value *arguments,
                   uint32_t count) {
    const char *kept = c->failed ? NULL : strings_keep(c->language->strings, name, c->err);
    c->failed |= !kept;
    return call(c, where, choose(c, c->language->library, where, kept ? kept : name, hint, arguments, count), arguments,
                count);
}

void check_function(compiler *c, const sl_function *f) {
    enum { ANY_LENGTH = SL_MOST_SLOTS };
    compiler before = *c;
    value *arguments = sl_scratch_new(c, f->formal_count * sizeof *arguments);
    for (uint32_t i = 0; arguments && i < f->formal_count; i++) {
        arguments[i] = sl_new_value(c, f->formals[i].declared.type, 0);
        arguments[i].operand.length = f->formals[i].is_array ? ANY_LENGTH : 0;
    }
    c->only_checking = true;
    c->program = (sl_program){.kind = c->program.kind};
    if (arguments)
        inline_body(c, f->name, f, arguments);
    c->program = before.program;
    c->next_slot = before.next_slot;
    c->only_checking = before.only_checking;
}
