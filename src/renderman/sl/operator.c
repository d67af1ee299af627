/* The binary operators that evaluate both of their sides. */
#include "renderman/sl/compiler.h"

static sl_type arithmetic_type(const char *symbol, sl_type left, sl_type right) {
    if (left == SL_FLOAT || right == SL_COLOR)
        return right;
    if (right == SL_FLOAT || left == SL_COLOR || left == SL_MATRIX)
        return left;
    if (left == SL_POINT && right == SL_POINT && symbol[0] == '-')
        return SL_VECTOR;
    return right == SL_POINT ? SL_POINT : left;
}

static value each_float(compiler *c, sl_op op, value left, value right) {
    value result = {{left.operand.type}, left.varies || right.varies};
    for (uint32_t i = 0; i < sl_width(left.operand.type); i++) {
        sl_slot a = left.operand.slots[i], b = right.operand.slots[i];
        bool repeats = i && a == left.operand.slots[i - 1] && b == right.operand.slots[i - 1];
        result.operand.slots[i] = repeats ? result.operand.slots[i - 1] : sl_emit(c, op, a, b, UNUSED);
    }
    return result;
}

static value dot_product(compiler *c, value left, value right) {
    sl_slot sum = ZERO;
    for (int i = 0; i < 3; i++)
        sum = sl_emit(c, OP_MULTIPLY_ADD, left.operand.slots[i], right.operand.slots[i], sum);
    return sl_scalar(SL_FLOAT, sum, left.varies || right.varies);
}

static value cross_product(compiler *c, value left, value right) {
    value result = {{SL_VECTOR}, left.varies || right.varies};
    const sl_slot *a = left.operand.slots, *b = right.operand.slots;
    for (int i = 0; i < 3; i++) {
        sl_slot forward = sl_emit(c, OP_MULTIPLY, a[(i + 1) % 3], b[(i + 2) % 3], UNUSED);
        sl_slot backward = sl_emit(c, OP_MULTIPLY, a[(i + 2) % 3], b[(i + 1) % 3], UNUSED);
        result.operand.slots[i] = sl_emit(c, OP_SUBTRACT, forward, backward, UNUSED);
    }
    return result;
}

static value equality(compiler *c, bool negated, value left, value right) {
    value parts = each_float(c, OP_EQUAL, left, right);
    sl_slot all = parts.operand.slots[0];
    for (uint32_t i = 1; i < sl_width(left.operand.type); i++)
        all = sl_emit(c, OP_AND, all, parts.operand.slots[i], UNUSED);
    return sl_scalar(SL_FLOAT, negated ? sl_emit(c, OP_NOT, all, UNUSED, UNUSED) : all, parts.varies);
}

static bool operator_fits(const char *symbol, sl_type type, sl_type left, sl_type right) {
    if (type == SL_VOID || conversion_cost(left, type) < 0 || conversion_cost(right, type) < 0)
        return false;
    if (symbol[0] == '<' || symbol[0] == '>')
        return type == SL_FLOAT;
    if (symbol[0] == '.' || symbol[0] == '^')
        return sl_is_triple(type);
    return type != SL_STRING || symbol[1] == '=';
}

value apply_operator(compiler *c, const sl_token *where, const char *symbol, value left, value right) {
    sl_type type = arithmetic_type(symbol, left.operand.type, right.operand.type);
    if (!operator_fits(symbol, type, left.operand.type, right.operand.type))
        sl_complain(c, where, "'%s' cannot be applied to a %s and a %s", symbol, sl_type_name(left.operand.type),
                    sl_type_name(right.operand.type));
    value both[] = {sl_convert(c, where, left, type), sl_convert(c, where, right, type)};
    sl_op order = symbol[1] == '=' ? OP_LESS_EQUAL : OP_LESS;
    switch (symbol[0]) {
    case '.':
        return dot_product(c, both[0], both[1]);
    case '^':
        return cross_product(c, both[0], both[1]);
    case '=':
    case '!':
        return equality(c, symbol[0] == '!', both[0], both[1]);
    case '<':
        return each_float(c, order, both[0], both[1]);
    case '>':
        return each_float(c, order, both[1], both[0]);
    case '+':
        return each_float(c, OP_ADD, both[0], both[1]);
    case '-':
        return each_float(c, OP_SUBTRACT, both[0], both[1]);
    default:
        if (type != SL_MATRIX)
            return each_float(c, symbol[0] == '*' ? OP_MULTIPLY : OP_DIVIDE, both[0], both[1]);
        if (symbol[0] == '/')
            both[1] = call_library(c, where, "inverse", type, &both[1], 1);
        return call_library(c, where, "__product", type, both, 2);
    }
}
