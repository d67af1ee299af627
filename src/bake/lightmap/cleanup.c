/* The denoiser lets light diffuse between neighbours, but no faster than their noise can explain. What one sample loses
 * its neighbour gains, so the total stays as it was; light never passes a wall or a gutter; and a sample without noise,
 * such as a black one, hardly changes. */
#include "bake/lightmap/cleanup.h"

enum { MENDED_RINGS = 2, VARIANCE_STEPS = 3, DIFFUSION_STEPS = 24 };
static const float HIDDEN_BACKFACES = 0.85f, OPEN_BACKFACES = 0.7f;
/* The share of a difference that flows in a step, and the differences, in standard deviations, that flow freely. */
static const float FLOW = 0.2f, FIRST_TOLERANCE = 2;

enum sample_state { STATE_DOUBTFUL, STATE_HIDDEN, STATE_OPEN };

/* Of two sides of a thin wall the darker is the safer: it reads as a contact shadow, and the other as a leak. */
static uint32_t darkest_open_neighbour(const sample_set *samples, const sample_light *light, const uint8_t *states,
                                       uint32_t sample) {
    uint32_t darkest = sample;
    float least = INFINITY;
    for (int side = 0; side < SIDE_COUNT; side++) {
        uint32_t other = samples->neighbours[sample][side];
        if (states[other] != STATE_OPEN)
            continue;
        float sum = 0;
        for (uint32_t anchor = 0; anchor < light->planes.anchor_count; anchor++)
            sum += brightness(plane_values(light, anchor)[other]);
        if (sum < least)
            least = sum, darkest = other;
    }
    return darkest;
}

bool mend_hidden(const sample_set *samples, const sample_light *light, kiln_error *err) {
    arena scratch = {0};
    uint8_t *states = ARENA_NEW(&scratch, uint8_t, 2 * (size_t)samples->count, err);
    if (!states)
        return false;
    uint8_t *next = states + samples->count;
#pragma omp parallel for
    for (uint32_t i = 0; i < samples->count; i++) {
        bool hidden = samples->flags[i] & SAMPLE_COVERED || light->backfaces[i] > HIDDEN_BACKFACES;
        next[i] = hidden ? STATE_HIDDEN : light->backfaces[i] < OPEN_BACKFACES ? STATE_OPEN : STATE_DOUBTFUL;
    }
    for (int ring = 0; ring < MENDED_RINGS; ring++) {
        memcpy(states, next, samples->count);
#pragma omp parallel for
        for (uint32_t i = 0; i < samples->count; i++) {
            uint32_t donor = states[i] == STATE_HIDDEN ? darkest_open_neighbour(samples, light, states, i) : i;
            if (donor == i)
                continue;
            for (uint32_t plane = 0; plane < plane_count(light->planes); plane++)
                plane_values(light, plane)[i] = plane_values(light, plane)[donor];
            next[i] = STATE_OPEN;
        }
    }
    arena_release(&scratch);
    return true;
}

static void cut_links_at_walls(const sample_set *samples) {
#pragma omp parallel for
    for (uint32_t i = 0; i < samples->count; i++)
        for (int side = 0; side < SIDE_COUNT; side++) {
            uint32_t other = samples->neighbours[i][side];
            if (samples->flags[i] >> side & 1 || samples->flags[other] >> (side + 2) % SIDE_COUNT & 1)
                samples->neighbours[i][side] = i;
        }
}

static uint32_t heaviest_tap(const stitch *s, int side) {
    int heaviest = 0;
    for (int i = 1; i < 4; i++)
        heaviest = s->weights[side][i] > s->weights[side][heaviest] ? i : heaviest;
    return s->samples[side][heaviest];
}

static uint32_t *find_link(const sample_set *samples, uint32_t from, uint32_t to) {
    for (int side = 0; side < SIDE_COUNT; side++)
        if (samples->neighbours[from][side] == to)
            return &samples->neighbours[from][side];
    return NULL;
}

static void join_across_seams(const sample_set *samples, const stitch_list *stitches) {
    for (const stitch *s = stitches->items; s < stitches->items + stitches->count; s++) {
        uint32_t a = heaviest_tap(s, 0), b = heaviest_tap(s, 1);
        uint32_t *spare_a = find_link(samples, a, a), *spare_b = find_link(samples, b, b);
        if (spare_a && spare_b && !find_link(samples, a, b))
            *spare_a = b, *spare_b = a;
    }
}

/* The difference of two halves is a poor measure of one sample's noise, and a fair one of its neighbourhood's. */
static void spread_variance(const sample_set *samples, const vec4 *from, vec4 *to) {
#pragma omp parallel for
    for (uint32_t i = 0; i < samples->count; i++) {
        float sum = from[i][3];
        for (int side = 0; side < SIDE_COUNT; side++)
            sum += from[samples->neighbours[i][side]][3];
        to[i] = from[i];
        to[i][3] = sum / (1 + SIDE_COUNT);
    }
}

/* The share of each neighbour's difference that a sample takes. It is the same seen from either of the two. */
static inline vec4 flows_into(const vec4 *guide, uint32_t sample, const uint32_t *neighbours, float tolerance) {
    vec4 own = guide[sample], gaps, noise, flows;
    for (int side = 0; side < SIDE_COUNT; side++) {
        vec4 other = guide[neighbours[side]];
        gaps[side] = brightness(other - own), noise[side] = other[3];
    }
    noise = (noise + own[3]) * tolerance;
    flows = noise / (noise + gaps * gaps + 1e-30f);
    for (int side = 0; side < SIDE_COUNT; side++)
        flows[side] = FLOW * sqrtf(flows[side]);
    return flows;
}

static inline vec4 diffused(const vec4 *values, uint32_t sample, const uint32_t *neighbours, vec4 flows) {
    vec4 own = values[sample], sum = own;
    for (int side = 0; side < SIDE_COUNT; side++)
        sum += flows[side] * (values[neighbours[side]] - own);
    sum[3] = own[3];
    return sum;
}

/* The first plane guides the others. */
static void diffuse(const sample_set *samples, vec4 *const *from, vec4 *const *to, uint32_t planes, uint32_t step) {
    float tolerance = squared(FIRST_TOLERANCE) / (float)(1 + step);
#pragma omp parallel for
    for (uint32_t i = 0; i < samples->count; i++) {
        vec4 flows = flows_into(from[0], i, samples->neighbours[i], tolerance);
        for (uint32_t plane = 0; plane < planes; plane++)
            to[plane][i] = diffused(from[plane], i, samples->neighbours[i], flows);
    }
}

static void denoise_planes(const sample_set *samples, vec4 *const *planes, vec4 *const *spares, uint32_t count) {
    for (uint32_t step = 0; step < VARIANCE_STEPS; step++) {
        spread_variance(samples, planes[0], spares[0]);
        spread_variance(samples, spares[0], planes[0]);
    }
    for (uint32_t step = 0; step < DIFFUSION_STEPS; step += 2) {
        diffuse(samples, planes, spares, count, step);
        diffuse(samples, spares, planes, count, step + 1);
    }
}

bool denoise_light(const sample_set *samples, const stitch_list *stitches, const sample_light *light, kiln_error *err) {
    lightmap_planes layers = light->planes;
    uint32_t together = layers.directional ? 4 : 1;
    arena scratch = {0};
    vec4 *planes[4], *spares[4];
    bool ok = true;
    for (uint32_t i = 0; ok && i < together; i++)
        ok = (spares[i] = ARENA_NEW(&scratch, vec4, samples->count, err)) != NULL;
    cut_links_at_walls(samples);
    join_across_seams(samples, stitches);
    for (uint32_t anchor = 0; ok && anchor < layers.anchor_count; anchor++) {
        for (uint32_t i = 0; i < together; i++)
            planes[i] = plane_values(light, i ? directional_plane(layers, anchor, i - 1) : anchor);
        denoise_planes(samples, planes, spares, together);
    }
    planes[0] = plane_values(light, occlusion_plane(layers));
    if (ok && layers.occlusion)
        denoise_planes(samples, planes, spares, 1);
    arena_release(&scratch);
    return ok;
}
