/* The compiler's parts. It emits code as it parses, and inlines a function by parsing its body again. After the first
 * error every token reads as the end, so the parser unwinds without checking each step. */
#pragma once

#include "renderman/sl/machine.h"

enum { MOST_ARGUMENTS = 96, DEEPEST_NESTING = 200, MOST_MASKS = 2 * DEEPEST_NESTING + 2 };

typedef struct sl_variable {
    sl_operand operand;
    bool is_uniform;     /* declared so */
    bool varies;         /* as far as the code so far shows */
    uint32_t mask_level; /* where it was declared: assignments at that level need no mask */
} sl_variable;

/* The type and class that a declaration starts with. */
typedef struct sl_declared {
    sl_type type;
    bool is_uniform, is_varying, is_output, is_extern;
} sl_declared;

typedef struct sl_formal {
    sl_declared declared;
    const sl_token *name;
    bool is_array;
} sl_formal;

typedef struct sl_function {
    const sl_token *name;
    sl_type result;
    uint32_t formal_count;
    sl_formal *formals;
    bool is_variadic, in_library;
    /* One of these three. */
    const sl_token *body, *body_end; /* its braces */
    const sl_native *native;
    sl_op op;
    const struct sl_symbol *scope;
} sl_function;

/* Scopes are lists that share their outer parts. */
typedef struct sl_symbol {
    const struct sl_symbol *outer;
    uint32_t id;
    const sl_function *function; /* or else a variable */
    sl_variable *variable;
    sl_operand operand; /* differs from the variable's for an argument that is a part of one */
} sl_symbol;

typedef struct value {
    sl_operand operand;
    bool varies;
    sl_variable *variable; /* that it is a part of, or NULL */
    /* An element picked at run time is a copy; assigning to it goes to `whole`. */
    bool is_picked;
    sl_slot index;
    sl_operand whole;
} value;

typedef struct loop_frame {
    struct loop_frame *outer;
    uint32_t mask_level; /* of the loop; its body's is the next */
} loop_frame;

typedef struct inlining {
    struct inlining *caller;
    const sl_function *function;
    const sl_token *call;
    value result;
    uint32_t mask_level;
    bool has_returned;
} inlining;

typedef struct compiler {
    sl_language *language;
    arena *scratch;
    kiln_error *err;
    bool failed, in_library;
    bool only_checking; /* a function that is not called here, in a shader of any kind */
    const sl_token *at;
    uint32_t nesting;
    uint64_t work;
    const sl_symbol *scope, *block_start;

    sl_program program;
    float *constants;
    uint32_t constant_count;
    sl_slot next_slot;
    sl_slot masks[MOST_MASKS];
    uint32_t mask_level;
    loop_frame *loop;
    inlining *inlined;
    bool in_light_loop;
} compiler;

/* parse.c */
void sl_complain(compiler *c, const sl_token *where, const char *format, ...) PRINTF_LIKE(3, 4);
/* Inside the standard library, the user's call. */
location user_location(const compiler *c, const sl_token *where);
void *sl_scratch_new(compiler *c, size_t size);
const sl_token *sl_peek(compiler *c);
const sl_token *sl_advance(compiler *c);
bool sl_accept(compiler *c, const char *text);
void sl_expect(compiler *c, const char *text);
const sl_token *sl_expect_name(compiler *c);
/* Steps to the next `closer` that is outside all brackets. */
void sl_skip_to(compiler *c, const char *closer);
/* Guards the stack: pair a true result with c->nesting--. */
bool sl_descend(compiler *c);
bool sl_spend_work(compiler *c, uint32_t amount);
/* SL_VOID also for a token that names no type. */
sl_type sl_type_named(const sl_token *t);
void sl_add_symbol(compiler *c, const sl_token *name, sl_symbol symbol);
const sl_symbol *sl_find_variable(compiler *c, const sl_token *name);

/* emit.c */
uint32_t sl_emit_raw(compiler *c, sl_instruction instruction);
/* Makes the jump at `from` land on the next instruction. */
void land_jump(compiler *c, uint32_t from);
sl_slot sl_constant(compiler *c, float number);
bool sl_constant_of(const compiler *c, sl_slot slot, float *number);
/* Into a new slot, or folded. Unused operands are UNUSED. */
sl_slot sl_emit(compiler *c, sl_op op, sl_slot a, sl_slot b, sl_slot third);
enum { UNUSED = -1, ZERO = -1, ONE = -2 };
value sl_new_value(compiler *c, sl_type type, uint32_t length);
value sl_scalar(sl_type type, sl_slot slot, bool varies);
value global_value(compiler *c, sl_type type, enum sl_global first);
uint32_t sl_add_site(compiler *c, const sl_token *where);
value emit_native(compiler *c, const sl_token *where, const sl_native *native, sl_type result, const value *arguments,
                  uint32_t count);
/* How much a value of one type must change to pass as another: 0 not at all, -1 impossible. */
int conversion_cost(sl_type from, sl_type to);
value sl_convert(compiler *c, const sl_token *where, value from, sl_type to);
void copy_slots(compiler *c, const sl_operand *to, const sl_operand *from, sl_slot mask);
void sl_assign(compiler *c, const sl_token *where, const value *target, value from);
value pick_element(compiler *c, const sl_token *where, value whole, value index);
static inline sl_slot current_mask(const compiler *c) { return c->masks[c->mask_level]; }
/* Narrows the mask by OP_AND or OP_AND_NOT, until close_mask(). Code that no point reaches is jumped over. */
uint32_t open_mask(compiler *c, sl_op op, sl_slot condition);
void close_mask(compiler *c, uint32_t opened);
/* Takes the current points out of every mask from `level` inwards. */
void leave_masks(compiler *c, uint32_t level);

/* expression.c: `hint` is the type that is wanted, which picks among functions that differ only in their result. */
value sl_parse_expression(compiler *c, sl_type hint);
value sl_parse_as(compiler *c, sl_type type);
sl_slot sl_parse_condition(compiler *c);

/* operator.c */
value apply_operator(compiler *c, const sl_token *where, const char *symbol, value left, value right);

/* call.c */
uint32_t sl_parse_arguments(compiler *c, const sl_token *function_name, value *arguments);
value sl_parse_call(compiler *c, const sl_token *name, sl_type hint);
value call_library(compiler *c, const sl_token *where, const char *name, sl_type hint, value *arguments,
                   uint32_t count);
/* Compiles a function's body and throws the code away, so that its errors show even if it is never called. */
void check_function(compiler *c, const sl_function *function);

/* statement.c */
void sl_parse_statement(compiler *c);

/* declaration.c */
bool starts_declaration(compiler *c);
/* Variables up to their ';', or a function. */
void sl_parse_declaration(compiler *c);
void parse_shader_parameters(compiler *c);
sl_variable *new_variable(compiler *c, sl_operand operand, sl_declared declared);

/* globals.c: the shader's global of that name, or false. */
bool sl_find_global(compiler *c, const sl_token *name, value *found);
