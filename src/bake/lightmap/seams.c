/* Least squares: minimises |x - baked|^2 + STIFFNESS * sum of length * (one side - the other)^2, by conjugate gradients
 * with a diagonal preconditioner. The four lanes of a plane are four systems with one matrix. */
#include "bake/lightmap/seams.h"

#include "unwrap/each.h"

static const float STIFFNESS = 100;
enum { ITERATIONS = 40 };

typedef struct seam_system {
    const stitch_list *stitches; /* over unknowns */
    const sample_light *light;
    uint32_t count;
    uint32_t *samples; /* per unknown */
    float *inverse_diagonal;
} seam_system;

/* Adds the seams' part of the matrix times `x`. */
static void add_pull(const stitch_list *stitches, const vec4 *x, vec4 *out) {
    for (const stitch *s = stitches->items; s < stitches->items + stitches->count; s++) {
        vec4 gap = {0};
        for (int i = 0; i < 4; i++)
            gap += s->weights[0][i] * x[s->samples[0][i]] - s->weights[1][i] * x[s->samples[1][i]];
        gap *= STIFFNESS * s->length;
        for (int i = 0; i < 4; i++) {
            out[s->samples[0][i]] += s->weights[0][i] * gap;
            out[s->samples[1][i]] -= s->weights[1][i] * gap;
        }
    }
}

typedef double wide4 __attribute__((vector_size(32)));

static vec4 ratio(const wide4 *above, const wide4 *below) {
    vec4 result;
    for (int lane = 0; lane < 4; lane++)
        result[lane] = (*below)[lane] > 0 ? (float)((*above)[lane] / (*below)[lane]) : 0;
    return result;
}

#define WIDE(value) __builtin_convertvector(value, wide4)

static void iterate(const seam_system *system, vec4 *x, vec4 *excess, vec4 *direction, vec4 *image) {
    wide4 size = {0};
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        wide4 last_size = size, curvature = {0};
        size = (wide4){0};
        for (uint32_t i = 0; i < system->count; i++)
            size += WIDE(excess[i]) * WIDE(excess[i] * system->inverse_diagonal[i]);
        vec4 keep = ratio(&size, &last_size);
        for (uint32_t i = 0; i < system->count; i++)
            image[i] = direction[i] = excess[i] * system->inverse_diagonal[i] + keep * direction[i];
        add_pull(system->stitches, direction, image);
        for (uint32_t i = 0; i < system->count; i++)
            curvature += WIDE(direction[i]) * WIDE(image[i]);
        vec4 step = ratio(&size, &curvature);
        for (uint32_t i = 0; i < system->count; i++) {
            x[i] -= step * direction[i];
            excess[i] -= step * image[i];
        }
    }
}

static bool solve_plane(void *context, uint32_t plane, arena *keep, arena *scratch, kiln_error *err) {
    (void)keep;
    const seam_system *system = context;
    size_t count = system->count;
    vec4 *values = plane_values(system->light, plane), *x = ARENA_NEW(scratch, vec4, 4 * count, err);
    if (!x)
        return false;
    for (size_t i = 0; i < count; i++)
        x[i] = values[system->samples[i]];
    add_pull(system->stitches, x, x + count);
    iterate(system, x, x + count, x + 2 * count, x + 3 * count);
    for (size_t i = 0; i < count; i++)
        values[system->samples[i]] = x[i];
    return true;
}

static bool number_unknowns(seam_system *system, arena *memory, kiln_error *err) {
    size_t most = MIN(system->light->sample_count, 8 * system->stitches->count);
    uint32_t *numbers = ARENA_NEW(memory, uint32_t, system->light->sample_count, err); /* plus one */
    system->samples = ARENA_NEW(memory, uint32_t, most, err);
    float *diagonal = system->inverse_diagonal = ARENA_NEW(memory, float, most, err);
    if (!numbers || !system->samples || !diagonal)
        return false;
    for (stitch *s = system->stitches->items; s < system->stitches->items + system->stitches->count; s++)
        for (int i = 0; i < 8; i++) {
            uint32_t *sample = &s->samples[i / 4][i % 4];
            if (!numbers[*sample]) {
                system->samples[system->count] = *sample;
                numbers[*sample] = ++system->count;
            }
            *sample = numbers[*sample] - 1;
            diagonal[*sample] += STIFFNESS * s->length * squared(s->weights[i / 4][i % 4]);
        }
    for (uint32_t i = 0; i < system->count; i++)
        diagonal[i] = 1 / (1 + diagonal[i]);
    return true;
}

bool solve_seams(const stitch_list *stitches, const sample_light *light, kiln_error *err) {
    arena scratch = {0};
    seam_system system = {stitches, light};
    bool ok = number_unknowns(&system, &scratch, err) &&
              parallel_each(plane_count(light->planes), solve_plane, &system, &scratch, err);
    arena_release(&scratch);
    return ok;
}
