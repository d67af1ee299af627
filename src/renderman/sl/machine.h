/* Running programs over a batch of points. A machine belongs to one thread. */
#pragma once

#include "renderman/matrix.h"
#include "renderman/sl/program.h"

/* A program with values for some of its parameters. */
typedef struct sl_instance {
    const sl_program *program;
    const float **values;            /* for each parameter, its floats in the current space; NULL for its default */
    matrix to_current, from_current; /* of the "shader" space */
} sl_instance;

/* Where a point's neighbours are, for derivatives. */
typedef enum sl_layout {
    SL_SCATTERED, /* it has none */
    SL_GRID,      /* rows along u */
    SL_TRIPLES    /* the first third are the points; then one step along u from each, and then one along v */
} sl_layout;

typedef struct sl_machine sl_machine;

/* What the language needs from the renderer. */
typedef struct sl_host {
    /* For any name but "current" and "shader". False when there is no such space. */
    bool (*space)(const sl_machine *machine, const char *name, bool to_current, matrix *found);
    void (*print)(const sl_machine *machine, const char *text);
    void (*warn)(const sl_machine *machine, location where, const char *text);
} sl_host;

typedef struct sl_frame {
    sl_register **slots;
    bool *bound; /* for each parameter: it has a value already, and skips its default */
} sl_frame;

struct sl_machine {
    arena memory;
    const sl_host *host;
    void *user;
    string_table *strings;
    kiln_error *err;

    sl_register **globals;

    /* The batch: the caller sets these and the globals, then calls sl_begin_batch(). */
    uint32_t count, row_length;
    sl_layout layout;
    uint32_t seed;
    const sl_instance *const *lights;
    uint32_t light_count;

    uint32_t frame_count;
    sl_frame *frames; /* by the program's number */
    struct light_cache *lit;
    bool lights_are_current;
    uint64_t work;  /* done so far on this batch */
    uint32_t draws; /* of random numbers in this batch */
};

/* Set the fields from `host` to `err` beforehand. Free a machine by releasing its memory. */
bool sl_machine_start(sl_machine *machine);
void sl_begin_batch(sl_machine *machine);
/* Gives the instance's values to its program's registers; the caller may bind more. NULL on failure. */
const sl_frame *sl_load(sl_machine *machine, const sl_instance *instance);
bool sl_run(sl_machine *machine, const sl_instance *instance, const sl_frame *frame);

/* The points that are not just another's neighbours. */
static inline uint32_t sl_own_count(const sl_machine *m) { return m->layout == SL_TRIPLES ? m->count / 3 : m->count; }
/* The change of `of` over one step along u (axis 0) or v. */
void sl_difference(const sl_machine *machine, const sl_register *of, int axis, float *out);
/* Fills every lane of a uniform register. */
float *sl_spread(const sl_machine *machine, sl_register *r);
void sl_copy(const sl_machine *machine, sl_register *to, const sl_register *from);

/* For the compiler. */
float sl_fold(sl_op op, float a, float b, float c);
const sl_native *sl_find_native(const sl_language *language, const char *name);
