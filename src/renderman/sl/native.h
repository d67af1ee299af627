/* For functions of the shading language that are written in C. They are called when some point is active, may write
 * their result for any point, and leave it to the machine to locate their errors. */
#pragma once

#include "renderman/sl/machine.h"

/* Work is counted in instructions run inside loops; past the limit, a loop is taken to be endless. */
enum { SL_WORK_PER_CALL = 64, SL_WORK_PER_RAY = 512 };
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { SL_MOST_WORK = 1 << 17 }; /* or endless loops would take most of a fuzzer's time */
#else
enum { SL_MOST_WORK = 1 << 25 };
#endif

typedef struct sl_call {
    sl_machine *machine;
    const sl_instance *instance;
    const sl_site *site;
    sl_register *const *slots;
    const sl_register *mask;
} sl_call;

static inline const sl_operand *sl_argument(const sl_call *call, uint32_t i) { return &call->site->arguments[i]; }
static inline sl_register *sl_part(const sl_call *call, const sl_operand *of, uint32_t part) {
    return call->slots[sl_slot_of(of, part)];
}
static inline sl_register *sl_result(const sl_call *call, uint32_t part) {
    return sl_part(call, &call->site->result, part);
}
static inline bool sl_active(const sl_call *call, uint32_t point) { return sl_at(call->mask, point) != 0; }

/* Three registers; a float stands for all three. */
typedef struct sl_triple {
    const sl_register *x, *y, *z;
} sl_triple;

static inline sl_triple sl_triple_of(const sl_call *call, const sl_operand *of) {
    uint32_t step = sl_is_triple(of->type);
    return (sl_triple){sl_part(call, of, 0), sl_part(call, of, step), sl_part(call, of, 2 * step)};
}
static inline sl_triple sl_global_triple(const sl_machine *m, enum sl_global first) {
    return (sl_triple){m->globals[first], m->globals[first + 1], m->globals[first + 2]};
}
static inline vec3 sl_triple_at(sl_triple t, uint32_t point) {
    return v3(sl_at(t.x, point), sl_at(t.y, point), sl_at(t.z, point));
}

uint32_t sl_first_active(const sl_call *call);
/* Whether every argument is the same at all points, so that one answer serves them all. */
bool sl_all_uniform(const sl_call *call);
/* Gives a string that is the same at every active point, or fails. */
const char *sl_text(const sl_call *call, const sl_operand *of);
/* Stores every point's value; a float result takes the mean of the three. */
void sl_return_triples(const sl_call *call, const vec3 *values);
/* Writes a variable at the active points, from every `stride`th float. */
void sl_store(const sl_call *call, sl_register *to, const float *values, size_t stride);

/* Arguments from `first` on are names and values. A name outside `known`, a list of words, gets a warning; a NULL list
 * allows any. */
bool sl_check_options(const sl_call *call, uint32_t first, const char *known);
/* The value that follows the name, or NULL. */
const sl_operand *sl_option(const sl_call *call, uint32_t first, const char *name);
/* Leave `*value` alone when the option is absent. The float is that of the first active point. */
bool sl_option_float(const sl_call *call, uint32_t first, const char *name, float *value);
bool sl_option_register(const sl_call *call, uint32_t first, const char *name, const sl_register **value);
bool sl_option_text(const sl_call *call, uint32_t first, const char *name, const char **value);
/* `r` may be NULL. */
static inline float sl_at_or(const sl_register *r, uint32_t point, float otherwise) {
    return r ? sl_at(r, point) : otherwise;
}

/* From one named space to another. */
bool sl_space(const sl_call *call, const char *from, const char *to, matrix *found);

/* Each list ends with a zeroed entry. */
extern const sl_native sl_core_natives[], sl_light_natives[], sl_noise_natives[], sl_text_natives[];
