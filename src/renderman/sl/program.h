/* A compiled shader. Functions are inlined and values split into their floats, so an instruction is one operation on
 * one float of every point. Conditions and loops are masks, which say which points an assignment reaches. */
#pragma once

#include "renderman/sl/token.h"

enum {
    SL_BLOCK = 16,         /* points are processed this many at a time */
    SL_MOST_POINTS = 1104, /* 33 x 33, in whole blocks */
    SL_MOST_SLOTS = 16384
};

typedef enum sl_type { SL_VOID, SL_FLOAT, SL_STRING, SL_COLOR, SL_POINT, SL_VECTOR, SL_NORMAL, SL_MATRIX } sl_type;
#define SL_TYPE_NAMES "void float string color point vector normal matrix"
const char *sl_type_name(sl_type type);
static inline bool sl_is_triple(sl_type type) { return type >= SL_COLOR && type <= SL_NORMAL; }
static inline bool sl_is_spatial(sl_type type) { return type >= SL_POINT && type <= SL_NORMAL; }
static inline uint32_t sl_width(sl_type type) {
    return type == SL_MATRIX ? 16 : sl_is_triple(type) ? 3 : type != SL_VOID;
}

typedef enum sl_kind { SL_SURFACE, SL_LIGHT, SL_DISPLACEMENT } sl_kind;
const char *sl_kind_name(sl_kind kind);

/* One float of every point. When all points have the same value, only the first block is filled. */
typedef struct sl_register {
    uint32_t varying; /* 0, or all ones */
    _Alignas(64) float lanes[];
} sl_register;

static inline float sl_at(const sl_register *r, uint32_t point) { return r->lanes[point & r->varying]; }
static inline void sl_set_uniform(sl_register *r, float value) {
    r->varying = 0;
    for (int k = 0; k < SL_BLOCK; k++)
        r->lanes[k] = value;
}
/* For the caller to fill. */
static inline float *sl_set_varying(sl_register *r) {
    r->varying = ~0u;
    return r->lanes;
}
/* `count` registers of `lanes` floats, all uniform zeros. NULL on failure. */
sl_register **sl_registers(arena *memory, uint32_t count, uint32_t lanes, kiln_error *err);

/* Slots name registers: constants count down from -1, and the globals come before the shader's own. */
typedef int32_t sl_slot;

enum sl_global {
    G_P = 0,
    G_N = G_P + 3,
    G_NG = G_N + 3,
    G_I = G_NG + 3,
    G_DPDU = G_I + 3,
    G_DPDV = G_DPDU + 3,
    G_CS = G_DPDV + 3,
    G_OS = G_CS + 3,
    G_CI = G_OS + 3,
    G_OI = G_CI + 3,
    G_E = G_OI + 3,
    G_L = G_E + 3, /* these four belong to the light that an illuminance loop is at */
    G_CL = G_L + 3,
    G_NONDIFFUSE = G_CL + 3,
    G_NONSPECULAR,
    G_PS, /* these four are what a light shader sees */
    G_LIGHT_L = G_PS + 3,
    G_LIGHT_CL = G_LIGHT_L + 3,
    G_SOLAR = G_LIGHT_CL + 3,
    G_S,
    G_T,
    G_U,
    G_V,
    G_DU,
    G_DV,
    G_STEP_U, /* between neighbouring points, which du and dv may exceed */
    G_STEP_V,
    G_SIDE, /* -1 where the normal is dPdv ^ dPdu */
    G_DEPTH,
    G_TIME,
    G_COUNT
};

/* Operations on up to three floats: X(name, the name that the standard library calls it by, its value). */
#define SL_ARITHMETIC(X)                                                                                               \
    X(COPY, "", a)                                                                                                     \
    X(SELECT, "__select", a != 0 ? b : c)                                                                              \
    X(ADD, "", a + b)                                                                                                  \
    X(SUBTRACT, "", a - b)                                                                                             \
    X(MULTIPLY, "", a *b)                                                                                              \
    X(DIVIDE, "", a / b)                                                                                               \
    X(MULTIPLY_ADD, "__multiply_add", a *b + c)                                                                        \
    X(NEGATE, "", -a)                                                                                                  \
    X(LESS, "", a < b ? 1.0f : 0.0f)                                                                                   \
    X(LESS_EQUAL, "", a <= b ? 1.0f : 0.0f)                                                                            \
    X(EQUAL, "", a == b ? 1.0f : 0.0f)                                                                                 \
    X(NOT, "", a == 0 ? 1.0f : 0.0f)                                                                                   \
    X(AND, "", ((a != 0) & (b != 0)) ? 1.0f : 0.0f)                                                                    \
    X(AND_NOT, "", ((a != 0) & (b == 0)) ? 1.0f : 0.0f)                                                                \
    X(OR, "", ((a != 0) | (b != 0)) ? 1.0f : 0.0f)                                                                     \
    X(MIN, "min", minf(a, b))                                                                                          \
    X(MAX, "max", maxf(a, b))                                                                                          \
    X(CLAMP, "clamp", clampf(a, b, c))                                                                                 \
    X(MIX, "mix", a *(1 - c) + b * c)                                                                                  \
    X(SMOOTHSTEP, "smoothstep", c < a ? 0.0f : c >= b ? 1.0f : smooth_step(a, b, c))                                   \
    X(ABS, "abs", fabsf(a))                                                                                            \
    X(FLOOR, "floor", lane_floor(a))                                                                                   \
    X(CEIL, "ceil", -lane_floor(-a))                                                                                   \
    X(ROUND, "round", copysignf(lane_floor(fabsf(a) + 0.49999997f), a))                                                \
    X(MOD, "mod", b != 0 ? a - b * lane_floor(a / b) : 0.0f)                                                           \
    X(SQRT, "sqrt", sqrtf(maxf(a, 0)))                                                                                 \
    X(INVERSE_SQRT, "inversesqrt", a > 0 ? 1 / sqrtf(a) : 0.0f)                                                        \
    X(SIN, "sin", lane_sin(a))                                                                                         \
    X(COS, "cos", lane_cos(a))                                                                                         \
    X(ATAN, "atan", lane_atan2(a, b))                                                                                  \
    X(EXP2, "__exp2", lane_exp2(a))                                                                                    \
    X(LOG2, "__log2", lane_log2(a))                                                                                    \
    X(POW, "pow", lane_pow(a, b))

typedef enum sl_op {
#define X(name, library_name, value) OP_##name,
    SL_ARITHMETIC(X)
#undef X
        OP_SETTLE,    /* makes the mask `to` uniform if it is on or off for every point */
    OP_JUMP_IF_NONE,  /* to instruction `to`, if the settled mask `a` is off */
    OP_JUMP_IF_BOUND, /* to instruction `to`, if parameter `a` was given a value */
    OP_REPEAT,        /* back to instruction `to`; `a` is the loop's site, and `b` its mask */
    OP_CALL           /* site `a` under mask `b` */
} sl_op;

typedef struct sl_instruction {
    sl_op op;
    sl_slot to, a, b, c;
} sl_instruction;

typedef struct sl_operand {
    sl_type type;
    uint32_t length; /* 0 unless it is an array, whose floats are in the slots from slots[0] on */
    bool writable;
    bool has_channel; /* a string written as name[channel]; the channel is in slots[1] */
    sl_slot slots[16];
} sl_operand;

static inline uint32_t sl_float_count(sl_type type, uint32_t length) { return sl_width(type) * (length ? length : 1); }
static inline sl_slot sl_slot_of(const sl_operand *o, uint32_t i) {
    return o->length ? o->slots[0] + (sl_slot)i : o->slots[i];
}

/* What running a program may need. */
enum sl_needs {
    SL_NEEDS_NEIGHBOURS = 1,
    SL_NEEDS_DIFFUSE_RAYS = 2,
    SL_NEEDS_SPECULAR_RAYS = 4,
    SL_NEEDS_SHADOW_RAYS = 8,
    SL_NEEDS_LIGHTS = 16,
    SL_NEEDS_CLOUD = 32,       /* it bakes */
    SL_SHADES_HITS = 128,      /* of diffuse rays */
    SL_WRITES_ARGUMENTS = 256, /* of a native */
    SL_READS_FILE = 512,       /* that a native's first argument names */
    SL_VARIES = 64             /* of a native: its result differs between points even when its arguments do not */
};

struct sl_call;

/* A function written in C. The standard library declares its arguments. */
typedef struct sl_native {
    const char *name;
    bool (*run)(const struct sl_call *call);
    uint32_t needs;
} sl_native;

typedef struct sl_site {
    location where;
    const sl_native *native; /* NULL for a loop */
    uint32_t argument_count;
    sl_operand *arguments, result;
} sl_site;

typedef struct sl_parameter {
    const char *name; /* the string table's copy */
    sl_type type;
    uint32_t length;
    sl_slot first;
} sl_parameter;

typedef struct sl_program {
    const char *name;
    sl_kind kind;
    uint32_t number; /* small, and different for each program that one machine runs */
    uint32_t needs;
    uint64_t globals_used; /* a bit for each */
    bool is_ambient;       /* a light with neither illuminate nor solar */
    uint32_t instruction_count, site_count, parameter_count, constant_count, slot_count;
    sl_instruction *code;
    sl_site *sites;
    sl_parameter *parameters;
    sl_register **constants;
} sl_program;
_Static_assert(G_COUNT <= 64, "globals_used has a bit for each");

/* NULL when it has none of that name. */
const sl_parameter *sl_find_parameter(const sl_program *program, const char *name);

/* The language with its standard library, ready to compile shaders. */
typedef struct sl_language {
    arena *memory; /* holds the programs too */
    string_table *strings;
    const sl_native *host_natives; /* ends with a zeroed entry */
    const struct sl_symbol *library;
    uint32_t program_count;
} sl_language;

/* Set the first three fields beforehand. */
bool sl_language_start(sl_language *language, kiln_error *err);
/* Compiles the shader called `name` in the text, or else its only shader. `file` must last. NULL on failure. */
const sl_program *sl_compile(sl_language *language, const sl_includer *includer, byte_span text, const char *file,
                             const char *name, kiln_error *err);
