/* Blurring by steps between neighbours splits the light into bands of ever coarser detail. Each band is kept only where
 * it is stronger than the samples' measured noise would make it (a non-negative garrote). So shadows' edges and clean
 * gradients stay, and a sample without noise, such as a black one, does not change at all. */
#include "bake/lightmap/denoise.h"

enum { BANDS = 3 };
static const uint32_t BLUR_STEPS[BANDS + 1] = {0, 2, 8, 28};
/* Detail with less than this many times the noise's variance is removed whole. */
static const float NOISE_MARGIN = 3;

typedef struct smoother {
    uint32_t count;
    uint32_t (*links)[SIDE_COUNT]; /* the samples' neighbours, cut at walls and joined across seams */
    vec4 *blurs[3];
    float *energies[2];
    float *removed[BANDS]; /* the share of each band that goes */
} smoother;

static void cut_links_at_walls(const sample_set *samples, const smoother *d) {
#pragma omp parallel for
    for (uint32_t i = 0; i < samples->count; i++)
        for (int side = 0; side < SIDE_COUNT; side++)
            d->links[i][side] = wall_between(samples, i, side) ? i : samples->neighbours[i][side];
}

static uint32_t heaviest_tap(const stitch *s, int side) {
    int heaviest = 0;
    for (int i = 1; i < 4; i++)
        heaviest = s->weights[side][i] > s->weights[side][heaviest] ? i : heaviest;
    return s->samples[side][heaviest];
}

static uint32_t *find_link(const smoother *d, uint32_t from, uint32_t to) {
    for (int side = 0; side < SIDE_COUNT; side++)
        if (d->links[from][side] == to)
            return &d->links[from][side];
    return NULL;
}

static void join_across_seams(const smoother *d, const stitch_list *stitches) {
    for (const stitch *s = stitches->items; s < stitches->items + stitches->count; s++) {
        uint32_t a = heaviest_tap(s, 0), b = heaviest_tap(s, 1);
        uint32_t *spare_a = find_link(d, a, a), *spare_b = find_link(d, b, b);
        if (spare_a && spare_b && !find_link(d, a, b))
            *spare_a = b, *spare_b = a;
    }
}

#define BLUR(d, from, to)                                                                                              \
    _Pragma("omp parallel for") for (uint32_t i = 0; i < (d)->count; i++) {                                            \
        const uint32_t *near = (d)->links[i];                                                                          \
        (to)[i] = ((from)[i] + (((from)[near[0]] + (from)[near[1]]) + ((from)[near[2]] + (from)[near[3]]))) * 0.2f;    \
    }

static void blur_values(const smoother *d, const vec4 *from, vec4 *to) { BLUR(d, from, to) }
static void blur_energy(const smoother *d, const float *from, float *to) { BLUR(d, from, to) }

/* The chance that a walk of those steps ends where it began. */
static float return_chance(uint32_t steps) { return steps ? 1 / (0.8f * PI_F * (float)steps) : 1; }

/* How much of the samples' variance falls in a band. */
static float band_share(uint32_t band) {
    uint32_t fine = BLUR_STEPS[band], coarse = BLUR_STEPS[band + 1];
    return return_chance(2 * fine) + return_chance(2 * coarse) - 2 * return_chance(fine + coarse);
}

/* The variance has been blurred along with the light, which makes a fair estimate of a poor one. */
static void judge_band(const smoother *d, uint32_t band, const vec4 *fine, const vec4 *coarse) {
    float *energy = d->energies[0], margin = NOISE_MARGIN * band_share(band);
#pragma omp parallel for
    for (uint32_t i = 0; i < d->count; i++)
        energy[i] = squared(brightness(fine[i] - coarse[i]));
    blur_energy(d, energy, d->energies[1]);
    blur_energy(d, d->energies[1], energy);
#pragma omp parallel for
    for (uint32_t i = 0; i < d->count; i++)
        d->removed[band][i] = minf(margin * maxf(band ? fine[i][3] : 0, coarse[i][3]) / (energy[i] + 1e-36f), 1);
}

/* A plane that is not `judged` follows the last one that was. */
static void denoise_plane(const smoother *d, vec4 *values, bool judged) {
    const vec4 *fine = values;
    for (uint32_t band = 0; band < BANDS; band++) {
        vec4 *coarse = d->blurs[band % 2], *spare = d->blurs[2];
        for (uint32_t step = BLUR_STEPS[band]; step < BLUR_STEPS[band + 1]; step += 2) {
            blur_values(d, step == BLUR_STEPS[band] ? fine : coarse, spare);
            blur_values(d, spare, coarse);
        }
        if (judged)
            judge_band(d, band, fine, coarse);
#pragma omp parallel for
        for (uint32_t i = 0; i < d->count; i++)
            values[i] -= d->removed[band][i] * (fine[i] - coarse[i]);
        fine = coarse;
    }
}

static bool allocate(smoother *d, arena *memory, kiln_error *err) {
    size_t count = d->count;
    vec4 *blurs = ARENA_NEW(memory, vec4, COUNT_OF(d->blurs) * count, err);
    float *shares = blurs ? ARENA_NEW(memory, float, (COUNT_OF(d->energies) + BANDS) * count, err) : NULL;
    for (size_t i = 0; shares && i < COUNT_OF(d->blurs); i++)
        d->blurs[i] = blurs + i * count;
    for (size_t i = 0; shares && i < COUNT_OF(d->energies) + BANDS; i++)
        *(i < BANDS ? &d->removed[i] : &d->energies[i - BANDS]) = shares + i * count;
    return shares && (d->links = arena_alloc(memory, count, sizeof *d->links, err));
}

bool denoise_light(const sample_set *samples, const stitch_list *stitches, const sample_light *light, kiln_error *err) {
    lightmap_planes planes = light->planes;
    arena scratch = {0};
    smoother d = {samples->count};
    bool ok = allocate(&d, &scratch, err);
    if (ok) {
        cut_links_at_walls(samples, &d);
        join_across_seams(&d, stitches);
    }
    for (uint32_t anchor = 0; ok && anchor < planes.anchor_count; anchor++) {
        denoise_plane(&d, plane_values(light, anchor), true);
        for (uint32_t colour = 0; planes.directional && colour < 3; colour++)
            denoise_plane(&d, plane_values(light, directional_plane(planes, anchor, colour)), false);
    }
    if (ok && planes.occlusion)
        denoise_plane(&d, plane_values(light, occlusion_plane(planes)), true);
    arena_release(&scratch);
    return ok;
}
