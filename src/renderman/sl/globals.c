/* The names that a shader need not declare. */
#include "renderman/sl/compiler.h"

enum { SURFACE = 1 << SL_SURFACE, LIGHT = 1 << SL_LIGHT, DISPLACEMENT = 1 << SL_DISPLACEMENT, ALL = 7 };

static const struct global_name {
    const char *name;
    sl_type type;
    enum sl_global first;
    unsigned kinds;
    bool is_uniform;
} names[] = {
    {"P", SL_POINT, G_P, ALL},
    {"N", SL_NORMAL, G_N, ALL},
    {"Ng", SL_NORMAL, G_NG, ALL},
    {"I", SL_VECTOR, G_I, ALL},
    {"E", SL_POINT, G_E, ALL, true},
    {"dPdu", SL_VECTOR, G_DPDU, ALL},
    {"dPdv", SL_VECTOR, G_DPDV, ALL},
    {"Cs", SL_COLOR, G_CS, ALL},
    {"Os", SL_COLOR, G_OS, ALL},
    {"Ci", SL_COLOR, G_CI, SURFACE},
    {"Oi", SL_COLOR, G_OI, SURFACE},
    {"L", SL_VECTOR, G_L, SURFACE | DISPLACEMENT},
    {"Cl", SL_COLOR, G_CL, SURFACE | DISPLACEMENT},
    {"Ps", SL_POINT, G_PS, LIGHT},
    {"L", SL_VECTOR, G_LIGHT_L, LIGHT},
    {"Cl", SL_COLOR, G_LIGHT_CL, LIGHT},
    {"s", SL_FLOAT, G_S, ALL},
    {"t", SL_FLOAT, G_T, ALL},
    {"u", SL_FLOAT, G_U, ALL},
    {"v", SL_FLOAT, G_V, ALL},
    {"du", SL_FLOAT, G_DU, ALL},
    {"dv", SL_FLOAT, G_DV, ALL},
    {"time", SL_FLOAT, G_TIME, ALL, true},
    {"dtime", SL_FLOAT, G_TIME, ALL, true},
    {"__light_nondiffuse", SL_FLOAT, G_NONDIFFUSE, ALL},
    {"__light_nonspecular", SL_FLOAT, G_NONSPECULAR, ALL},
    {"__step_u", SL_FLOAT, G_STEP_U, ALL},
    {"__step_v", SL_FLOAT, G_STEP_V, ALL},
    {"__side", SL_FLOAT, G_SIDE, ALL, true},
    {"__depth", SL_FLOAT, G_DEPTH, ALL, true},
};

bool sl_find_global(compiler *c, const sl_token *name, value *found) {
    if (token_is(name, "PI") || token_is(name, "ncomps")) {
        *found = sl_scalar(SL_FLOAT, sl_constant(c, name->text[0] == 'P' ? PI_F : 3), false);
        return true;
    }
    for (const struct global_name *g = names; g < names + COUNT_OF(names); g++)
        if (token_is(name, g->name) && (c->only_checking || g->kinds & 1u << c->program.kind)) {
            *found = global_value(c, g->type, g->first);
            found->varies = !g->is_uniform;
            /* A light shares the lit surface's globals, so it may change only its own. */
            found->operand.writable = !g->is_uniform && (c->only_checking || c->program.kind != SL_LIGHT ||
                                                         g->first == G_LIGHT_L || g->first == G_LIGHT_CL);
            return true;
        }
    return false;
}
