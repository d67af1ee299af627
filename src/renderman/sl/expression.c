#include "renderman/sl/compiler.h"

#include <string.h>

enum { COMPARISON = 3, TIGHTEST = 9 };

static int precedence_of(const sl_token *t) {
    static const int precedences[] = {1, 2, 3, 3, 4, 4, 4, 4, 5, 5, 6, 7, 7, 8};
    int index = t->kind == TOKEN_SYMBOL ? word_index("|| && == != < > <= >= + - ^ * / .", t->text) : -1;
    return index < 0 ? 0 : precedences[index];
}

/* The first symbol ahead, outside brackets, that ends the expression or makes its start a part of a test. */
static const sl_token *next_divider(compiler *c) {
    const sl_token *t = sl_peek(c);
    for (int open = 0; t->kind != TOKEN_END && sl_spend_work(c, 1); t++) {
        if (t->kind != TOKEN_SYMBOL)
            continue;
        open += (strchr("([{", t->text[0]) != NULL) - (strchr(")]}", t->text[0]) != NULL);
        if (open < 0 || (open == 0 && strchr(",;:?<>=!&|", t->text[0])))
            break;
    }
    return t;
}

value sl_parse_as(compiler *c, sl_type type) {
    const sl_token *start = sl_peek(c);
    return sl_convert(c, start, sl_parse_expression(c, type), type);
}

sl_slot sl_parse_condition(compiler *c) { return sl_parse_as(c, SL_FLOAT).operand.slots[0]; }

/* After '(': one value, or the floats of a triple or matrix. */
static value parse_bracketed(compiler *c, const sl_token *open, sl_type hint) {
    value first = sl_parse_expression(c, token_is(next_divider(c), ",") ? SL_FLOAT : hint);
    if (!token_is(sl_peek(c), ",")) {
        sl_expect(c, ")");
        return first;
    }
    value all = sl_scalar(SL_MATRIX, sl_convert(c, open, first, SL_FLOAT).operand.slots[0], first.varies);
    uint32_t count = 1;
    for (; count < 16 && sl_accept(c, ","); count++) {
        value next = sl_parse_as(c, SL_FLOAT);
        all.operand.slots[count] = next.operand.slots[0];
        all.varies |= next.varies;
    }
    sl_expect(c, ")");
    if (count == 3)
        all.operand.type = sl_is_triple(hint) ? hint : SL_VECTOR;
    else if (count != 16)
        sl_complain(c, open, "expected 3 values for a triple or 16 for a matrix, found %u", count);
    return all;
}

static value parse_binary(compiler *c, int least_precedence, sl_type hint);

static value parse_cast(compiler *c, const sl_token *name, sl_type type) {
    static const char *const converters[] = {[SL_COLOR] = "ctransform",
                                             [SL_POINT] = "transform",
                                             [SL_VECTOR] = "vtransform",
                                             [SL_NORMAL] = "ntransform",
                                             [SL_MATRIX] = "mtransform"};
    const sl_token *space = converters[type] && sl_peek(c)->kind == TOKEN_STRING ? sl_advance(c) : NULL;
    value cast = sl_convert(c, name, parse_binary(c, TIGHTEST, type), type);
    cast.operand.writable = false;
    if (!space)
        return cast;
    const char *usual = type == SL_COLOR ? "rgb" : "current";
    uint32_t usual_id = 0;
    c->failed = c->failed || !strings_add(c->language->strings, usual, strlen(usual), &usual_id, c->err);
    value arguments[] = {sl_scalar(SL_STRING, sl_constant(c, (float)space->id), false),
                         sl_scalar(SL_STRING, sl_constant(c, (float)usual_id), false), cast};
    return call_library(c, name, converters[type], type, arguments, 3);
}

static value parse_string(compiler *c, const sl_token *first) {
    uint32_t id = first->id;
    string_table *strings = c->language->strings;
    while (sl_peek(c)->kind == TOKEN_STRING && sl_spend_work(c, 16 * (uint32_t)strlen(strings->texts[id]))) {
        char *joined = arena_format(c->scratch, c->err, "%s%s", strings->texts[id], sl_advance(c)->text);
        c->failed = c->failed || !joined || !strings_add(strings, joined, strlen(joined), &id, c->err);
    }
    return sl_scalar(SL_STRING, sl_constant(c, (float)id), false);
}

static value parse_variable(compiler *c, const sl_token *name) {
    const sl_symbol *symbol = sl_find_variable(c, name);
    value found = sl_scalar(SL_FLOAT, ZERO, false);
    if (symbol)
        found = (value){symbol->operand, symbol->variable->varies, symbol->variable};
    else if (!sl_find_global(c, name, &found))
        sl_complain(c, name, "%s is not declared%s", name->text,
                    word_index("Ci Oi Ps", name->text) >= 0 ? " in this kind of shader" : "");
    return found;
}

static value parse_primary(compiler *c, sl_type hint) {
    const sl_token *t = sl_advance(c);
    if (t->kind == TOKEN_NUMBER)
        return sl_scalar(SL_FLOAT, sl_constant(c, (float)t->number), false);
    if (t->kind == TOKEN_STRING)
        return parse_string(c, t);
    if (token_is(t, "("))
        return parse_bracketed(c, t, hint);
    if (sl_type_named(t) != SL_VOID)
        return parse_cast(c, t, sl_type_named(t));
    if (t->kind == TOKEN_NAME)
        return token_is(sl_peek(c), "(") ? sl_parse_call(c, t, hint) : parse_variable(c, t);
    if (t->kind == TOKEN_END)
        sl_complain(c, t, "expected a value, but the file ends");
    sl_complain(c, t, "expected a value, found '%s'", t->text);
    return sl_scalar(SL_FLOAT, ZERO, false);
}

/* A copy that later assignments do not change. */
static value snapshot(compiler *c, value of) {
    value copy = sl_new_value(c, of.operand.type, of.operand.length);
    copy_slots(c, &copy.operand, &of.operand, ONE);
    copy.varies = of.varies;
    return copy;
}

static value step(compiler *c, const sl_token *symbol, value target) {
    value stepped =
        apply_operator(c, symbol, symbol->text[0] == '+' ? "+" : "-", target, sl_scalar(SL_FLOAT, ONE, false));
    sl_assign(c, symbol, &target, stepped);
    return stepped;
}

static value parse_postfix(compiler *c, sl_type hint) {
    value result = parse_primary(c, hint);
    for (const sl_token *t = sl_peek(c);; t = sl_peek(c)) {
        if (sl_accept(c, "[")) {
            value index = sl_parse_as(c, SL_FLOAT);
            sl_expect(c, "]");
            result = pick_element(c, t, result, index);
        } else if (sl_accept(c, "++") || sl_accept(c, "--")) {
            value before = snapshot(c, result);
            step(c, t, result);
            result = before;
        } else {
            return result;
        }
    }
}

static value parse_unary(compiler *c, sl_type hint) {
    const sl_token *t = sl_peek(c);
    if (sl_accept(c, "!")) {
        value inner = sl_convert(c, t, parse_binary(c, TIGHTEST, SL_FLOAT), SL_FLOAT);
        return sl_scalar(SL_FLOAT, sl_emit(c, OP_NOT, inner.operand.slots[0], UNUSED, UNUSED), inner.varies);
    }
    if (sl_accept(c, "++") || sl_accept(c, "--"))
        return step(c, t, parse_binary(c, TIGHTEST, hint));
    if (sl_accept(c, "-") || sl_accept(c, "+"))
        return apply_operator(c, t, t->text, sl_scalar(SL_FLOAT, ZERO, false), parse_binary(c, TIGHTEST, hint));
    return parse_postfix(c, hint);
}

/* The right side runs only for the points whose answer it can change. */
static value parse_logical(compiler *c, const sl_token *symbol, value left) {
    bool is_and = symbol->text[0] == '&';
    sl_slot first = snapshot(c, sl_convert(c, symbol, left, SL_FLOAT)).operand.slots[0];
    value second = snapshot(c, sl_scalar(SL_FLOAT, ZERO, false));
    uint32_t opened = open_mask(c, is_and ? OP_AND : OP_AND_NOT, first);
    value right = sl_convert(c, symbol, parse_binary(c, precedence_of(symbol) + 1, SL_FLOAT), SL_FLOAT);
    copy_slots(c, &second.operand, &right.operand, ONE);
    close_mask(c, opened);
    sl_slot both = sl_emit(c, is_and ? OP_AND : OP_OR, first, second.operand.slots[0], UNUSED);
    return sl_scalar(SL_FLOAT, both, left.varies || right.varies);
}

static value parse_binary(compiler *c, int least_precedence, sl_type hint) {
    if (!sl_descend(c))
        return sl_scalar(SL_FLOAT, ZERO, false);
    value left = parse_unary(c, hint);
    for (int precedence; (precedence = precedence_of(sl_peek(c))) >= least_precedence;) {
        const sl_token *symbol = sl_advance(c);
        if (precedence < COMPARISON) {
            left = parse_logical(c, symbol, left);
            continue;
        }
        bool matches_left = precedence <= COMPARISON + 1 || strchr(".^", symbol->text[0]);
        value right = parse_binary(c, precedence + 1, matches_left ? left.operand.type : hint);
        left = apply_operator(c, symbol, symbol->text, left, right);
    }
    c->nesting--;
    return left;
}

/* A side that no point takes is jumped over; its slots are then stale, but never selected. */
static value parse_choice(compiler *c, const sl_token *mark, value test, sl_type hint) {
    sl_slot condition = snapshot(c, sl_convert(c, mark, test, SL_FLOAT)).operand.slots[0];
    value sides[2];
    for (int i = 0; i < 2; i++) {
        uint32_t opened = open_mask(c, i ? OP_AND_NOT : OP_AND, condition);
        sides[i] = sl_parse_expression(c, hint);
        close_mask(c, opened);
        if (i == 0)
            sl_expect(c, ":");
    }
    sl_type type = sides[sides[0].operand.type == SL_FLOAT].operand.type;
    value chosen = {{type}, test.varies || sides[0].varies || sides[1].varies};
    for (int i = 0; i < 2; i++)
        sides[i] = sl_convert(c, mark, sides[i], type);
    for (uint32_t i = 0; i < sl_width(type); i++)
        chosen.operand.slots[i] =
            sl_emit(c, OP_SELECT, condition, sides[0].operand.slots[i], sides[1].operand.slots[i]);
    return chosen;
}

static value parse_assignment(compiler *c, const sl_token *symbol, value target) {
    value from = sl_parse_expression(c, target.operand.type);
    if (symbol->text[0] != '=')
        from = apply_operator(c, symbol, (const char[]){symbol->text[0], 0}, target, from);
    sl_assign(c, symbol, &target, from);
    value result = target.is_picked ? sl_convert(c, symbol, from, target.operand.type) : target;
    result.varies = from.varies;
    result.operand.writable = false;
    return result;
}

value sl_parse_expression(compiler *c, sl_type hint) {
    if (!sl_descend(c))
        return sl_scalar(SL_FLOAT, ZERO, false);
    const sl_token *divider = next_divider(c);
    bool starts_with_test = precedence_of(divider) || token_is(divider, "?");
    value result = parse_binary(c, 1, starts_with_test ? SL_FLOAT : hint);
    const sl_token *t = sl_peek(c);
    if (sl_accept(c, "?"))
        result = parse_choice(c, t, result, hint);
    else if (t->kind == TOKEN_SYMBOL && word_index("= += -= *= /=", t->text) >= 0)
        result = parse_assignment(c, sl_advance(c), result);
    c->nesting--;
    return result;
}
