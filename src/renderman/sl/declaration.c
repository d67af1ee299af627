/* Variables, functions and a shader's parameters. */
#include "renderman/sl/compiler.h"

static const char QUALIFIERS[] = "uniform varying output extern";

static bool names_type(const sl_token *t) { return sl_type_named(t) != SL_VOID || token_is(t, "void"); }

bool starts_declaration(compiler *c) {
    const sl_token *t = sl_peek(c);
    return t->kind == TOKEN_NAME && (names_type(t) || word_index(QUALIFIERS, t->text) >= 0);
}

static sl_declared parse_declared(compiler *c) {
    sl_declared declared = {0};
    bool *const flags[] = {&declared.is_uniform, &declared.is_varying, &declared.is_output, &declared.is_extern};
    for (int which; sl_peek(c)->kind == TOKEN_NAME && (which = word_index(QUALIFIERS, sl_peek(c)->text)) >= 0;
         sl_advance(c))
        *flags[which] = true;
    if (!names_type(sl_peek(c)))
        sl_complain(c, c->at, "expected a type, found '%s'", c->at->text);
    declared.type = sl_type_named(sl_advance(c));
    return declared;
}

sl_variable *new_variable(compiler *c, sl_operand operand, sl_declared declared) {
    sl_variable *variable = sl_scratch_new(c, sizeof *variable);
    if (variable)
        *variable = (sl_variable){operand, declared.is_uniform, declared.is_varying, c->mask_level};
    return variable;
}

static uint32_t count_initial_values(compiler *c) {
    if (!token_is(sl_peek(c), "=") || !token_is(c->at + 1, "{"))
        return 0;
    uint32_t count = 1;
    int open = 0;
    for (const sl_token *t = c->at + 2; t->kind != TOKEN_END && !token_is(t, "}"); t++) {
        open += token_is(t, "(") - token_is(t, ")");
        count += open == 0 && token_is(t, ",") && !token_is(t + 1, "}");
    }
    return count;
}

/* 0 when the variable is no array. */
static uint32_t parse_length(compiler *c) {
    const sl_token *open = sl_peek(c);
    if (!sl_accept(c, "["))
        return 0;
    float length = 0;
    bool counted = token_is(sl_peek(c), "]"), known = counted || sl_constant_of(c, sl_parse_condition(c), &length);
    sl_expect(c, "]");
    if (counted)
        length = (float)count_initial_values(c);
    if (known && length >= 1 && length <= SL_MOST_SLOTS)
        return (uint32_t)length;
    sl_complain(c, open, "an array's length must be a constant from 1 to %d", SL_MOST_SLOTS);
    return 1;
}

static void fill_elements(compiler *c, const sl_token *where, const value *array, uint32_t from, value with) {
    for (uint32_t i = from; i < array->operand.length && !c->failed; i++) {
        value element = pick_element(c, where, *array, sl_scalar(SL_FLOAT, sl_constant(c, (float)i), false));
        sl_assign(c, where, &element, with);
    }
}

static void parse_initial_value(compiler *c, const sl_token *name, const value *target) {
    sl_type type = target->operand.type;
    sl_slot first_free = c->next_slot;
    value zero = sl_scalar(type == SL_STRING ? SL_STRING : SL_FLOAT, ZERO, false);
    bool given = sl_accept(c, "=");
    if (given && target->operand.length && sl_accept(c, "{")) {
        uint32_t count = 0;
        for (bool more = true; more && !c->failed && !token_is(sl_peek(c), "}"); more = sl_accept(c, ",")) {
            const sl_token *start = sl_peek(c);
            if (count == target->operand.length)
                sl_complain(c, start, "%s has room for only %u values", name->text, count);
            value element = pick_element(c, start, *target, sl_scalar(SL_FLOAT, sl_constant(c, (float)count++), false));
            sl_assign(c, start, &element, sl_parse_expression(c, type));
            c->next_slot = first_free;
        }
        sl_expect(c, "}");
        fill_elements(c, name, target, count, zero);
        return;
    }
    const sl_token *start = sl_peek(c);
    value initial = given ? sl_parse_expression(c, type) : zero;
    if (target->operand.length && !initial.operand.length)
        fill_elements(c, start, target, 0, initial);
    else
        sl_assign(c, start, target, initial);
}

/* For a shader's parameter, `scratch_start` is where its default may do its working; else it is 0. */
static sl_operand parse_variable(compiler *c, const sl_token *name, sl_declared declared, sl_slot scratch_start) {
    bool is_parameter = scratch_start > 0;
    if (declared.type == SL_VOID)
        sl_complain(c, name, "a variable cannot be void");
    value made = sl_new_value(c, declared.type, parse_length(c));
    made.operand.writable = true;
    if (!(made.variable = new_variable(c, made.operand, declared)))
        return made.operand;
    uint32_t jump =
        is_parameter ? sl_emit_raw(c, (sl_instruction){OP_JUMP_IF_BOUND, .a = (sl_slot)c->program.parameter_count}) : 0;
    sl_slot first_free = c->next_slot;
    c->next_slot = MAX(first_free, scratch_start);
    parse_initial_value(c, name, &made);
    c->next_slot = first_free;
    if (is_parameter) {
        land_jump(c, jump);
        made.variable->mask_level = 0; /* it is read after the points that returned early have left the mask */
    }
    sl_add_symbol(c, name, (sl_symbol){.variable = made.variable, .operand = made.operand});
    return made.operand;
}

/* Every outer variable is in sight anyway, so this only checks the name. */
static void parse_extern(compiler *c, const sl_token *name) {
    value global;
    if (!sl_find_variable(c, name) && !sl_find_global(c, name, &global))
        sl_complain(c, name, "%s is not declared outside this function", name->text);
    if (sl_accept(c, "[")) {
        sl_skip_to(c, "]");
        sl_expect(c, "]");
    }
}

/* Between the parameters of one type stands ',', and before a new type ';' or ','. False at the ')'. */
static bool next_parameter(compiler *c, bool is_first, sl_declared *declared) {
    bool new_type = is_first || sl_accept(c, ";");
    if (!new_type && !token_is(sl_peek(c), ")") && !sl_accept(c, ","))
        sl_expect(c, ")");
    if (sl_accept(c, ")") || c->failed)
        return false;
    if (!token_is(sl_peek(c), "...") && (new_type || starts_declaration(c)))
        *declared = parse_declared(c);
    return !c->failed;
}

static void parse_parameter_list(compiler *c, sl_slot scratch_start) {
    sl_program *p = &c->program;
    sl_expect(c, "(");
    for (sl_declared declared = {0}; next_parameter(c, p->parameter_count == 0, &declared);) {
        const sl_token *name = sl_expect_name(c);
        sl_operand operand = parse_variable(c, name, declared, scratch_start);
        sl_parameter *added = c->failed ? NULL : ARENA_APPEND(c->scratch, p->parameters, p->parameter_count, c->err);
        c->failed |= !added;
        if (added)
            *added = (sl_parameter){name->text, operand.type, operand.length, operand.slots[0]};
    }
}

/* Given values are in place before any default is worked out, so that work must keep clear of every parameter's slots.
 * A first reading finds where those end. */
void parse_shader_parameters(compiler *c) {
    compiler before = *c;
    parse_parameter_list(c, G_COUNT);
    sl_slot end = c->next_slot;
    c->at = before.at, c->scope = before.scope, c->program = before.program, c->next_slot = before.next_slot;
    parse_parameter_list(c, end);
}

static void parse_formals(compiler *c, sl_function *f) {
    sl_expect(c, "(");
    for (sl_declared declared = {0}; next_parameter(c, f->formal_count == 0 && !f->is_variadic, &declared);) {
        if (c->in_library && sl_accept(c, "...")) {
            f->is_variadic = true;
            continue;
        }
        sl_formal formal = {declared, sl_expect_name(c), sl_accept(c, "[")};
        if (formal.is_array) {
            sl_skip_to(c, "]");
            sl_expect(c, "]");
        }
        if (declared.type == SL_VOID || f->formal_count == MOST_ARGUMENTS)
            sl_complain(c, formal.name, "a function takes up to %d parameters, none of them void", MOST_ARGUMENTS);
        sl_formal *added = c->failed ? NULL : ARENA_APPEND(c->scratch, f->formals, f->formal_count, c->err);
        c->failed |= !added;
        if (added)
            *added = formal;
    }
}

/* In the standard library, a function without a body is an instruction or is written in C. */
static void link_builtin(compiler *c, sl_function *f) {
    static const char *const op_names[] = {
#define X(name, library_name, value) library_name,
        SL_ARITHMETIC(X)
#undef X
    };
    for (size_t op = 0; op < COUNT_OF(op_names); op++)
        if (token_is(f->name, op_names[op])) {
            f->op = (sl_op)op;
            return;
        }
    if (!(f->native = sl_find_native(c->language, f->name->text)))
        sl_complain(c, f->name, "%s() has no body", f->name->text);
}

static void parse_function(compiler *c, const sl_token *name, sl_type result) {
    sl_function *f = sl_scratch_new(c, sizeof *f);
    if (!f)
        return;
    *f = (sl_function){name, result, .in_library = c->in_library};
    parse_formals(c, f);
    if (c->in_library && sl_accept(c, ";")) {
        link_builtin(c, f);
    } else {
        f->body = c->at;
        sl_expect(c, "{");
        sl_skip_to(c, "}");
        f->body_end = c->at;
        sl_expect(c, "}");
    }
    sl_add_symbol(c, name, (sl_symbol){.function = f});
    f->scope = c->scope;
    if (!c->in_library && !c->failed && !c->inlined)
        check_function(c, f);
}

void sl_parse_declaration(compiler *c) {
    sl_declared declared = parse_declared(c);
    const sl_token *name = sl_expect_name(c);
    if (token_is(sl_peek(c), "(")) {
        parse_function(c, name, declared.type);
        return;
    }
    if (c->mask_level == 0)
        sl_complain(c, name, "variables must be declared inside a shader or a function");
    for (bool more = true; more && !c->failed;) {
        if (declared.is_extern)
            parse_extern(c, name);
        else
            parse_variable(c, name, declared, 0);
        if ((more = sl_accept(c, ",")))
            name = sl_expect_name(c);
    }
    sl_expect(c, ";");
}
