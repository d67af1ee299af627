/* The integer arithmetic of #if. */
#include "renderman/sl/token.h"

enum { DEEPEST = 100 };

typedef struct evaluator {
    const sl_token *at;
    bool failed;
    uint32_t depth;
} evaluator;

static const struct {
    const char *symbol;
    int precedence;
} operators[] = {{"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
                 {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

static int32_t combine(size_t which, int64_t a, int64_t b) {
    const int64_t results[COUNT_OF(operators)] = {a || b,
                                                  a && b,
                                                  a | b,
                                                  a ^ b,
                                                  a & b,
                                                  a == b,
                                                  a != b,
                                                  a<b, a>
                                                      b,
                                                  a <= b,
                                                  a >= b,
                                                  a * ((int64_t)1 << (b & 31)),
                                                  a >> (b & 31),
                                                  a + b,
                                                  a - b,
                                                  a * b,
                                                  b ? a / b : 0,
                                                  b ? a % b : 0};
    return (int32_t)results[which];
}

static bool take(evaluator *e, const char *symbol) {
    bool there = token_is(e->at, symbol);
    e->at += there;
    return there;
}

static int32_t evaluate(evaluator *e, int least_precedence);

static int32_t operand(evaluator *e) {
    enum { TIGHTEST = 11 };
    if (take(e, "!"))
        return !evaluate(e, TIGHTEST);
    if (take(e, "~"))
        return ~evaluate(e, TIGHTEST);
    if (take(e, "-"))
        return (int32_t) - (int64_t)evaluate(e, TIGHTEST);
    if (take(e, "+"))
        return evaluate(e, TIGHTEST);
    if (take(e, "(")) {
        int32_t inner = evaluate(e, 0);
        e->failed |= !take(e, ")");
        return inner;
    }
    if (e->at->kind != TOKEN_NAME && (e->at->kind != TOKEN_NUMBER || e->at->number > INT32_MAX)) {
        e->failed = true;
        return 0;
    }
    return (int32_t)(e->at++)->number; /* a name that is no macro counts as 0 */
}

static int32_t evaluate(evaluator *e, int least_precedence) {
    if ((e->failed |= ++e->depth > DEEPEST))
        return 0;
    int32_t value = operand(e);
    for (size_t i = 0; i < COUNT_OF(operators) && !e->failed;) {
        if (operators[i].precedence >= least_precedence && take(e, operators[i].symbol)) {
            value = combine(i, value, evaluate(e, operators[i].precedence + 1));
            i = 0;
        } else {
            i++;
        }
    }
    if (least_precedence == 0 && take(e, "?")) {
        int32_t if_true = evaluate(e, 0);
        e->failed |= !take(e, ":");
        int32_t if_false = evaluate(e, 0);
        value = value ? if_true : if_false;
    }
    e->depth--;
    return value;
}

bool sl_condition(const sl_token *tokens, bool *holds, kiln_error *err) {
    evaluator e = {tokens};
    *holds = evaluate(&e, 0) != 0;
    return (!e.failed && e.at->kind == TOKEN_END) ||
           fail_at(err, token_where(e.at), "the condition is not an expression of whole numbers");
}
