#include "transport/guide_fit.h"

#include "kernel/guide.h"

enum { SIDE = K_GUIDE_SIDE };
static const float EVEN_SHARE = 0.2f;     /* of the rays, for light that the trials missed; no weight exceeds 5 */
static const float LEAST_VARIANCE = 0.2f; /* with less, rays that are spread evenly do better */

uint32_t guide_bin(const k_guide *guide, vec3 normal, vec3 direction) {
    basis frame = basis_about(normal);
    vec3 local = basis_to_local(frame, direction);
    vec2 start = k_guide_start(guide->tangent, frame);
    float turns = atan2f(local.y * start.x - local.x * start.y, local.x * start.x + local.y * start.y) / (2 * PI_F) + 1;
    return (uint32_t)(turns * SIDE) % SIDE * SIDE + MIN((uint32_t)(saturate(1 - squared(local.z)) * SIDE), SIDE - 1);
}

/* With its neighbours, since a bin holds few trials. Sectors go round. */
static float blurred(const float *bins, uint32_t bin) {
    static const float WEIGHTS[] = {1, 3, 1};
    uint32_t sector = bin / SIDE, ring = bin % SIDE;
    const uint32_t rings[] = {ring ? ring - 1 : 0, ring, MIN(ring + 1, SIDE - 1)};
    float sum = 0;
    for (uint32_t i = 0; i < 3; i++)
        for (uint32_t j = 0; j < 3; j++)
            sum += WEIGHTS[i] * WEIGHTS[j] * bins[(sector + SIDE - 1 + i) % SIDE * SIDE + rings[j]];
    return sum;
}

/* The root of the mean power would leave the least variance. The densities' mean is 1. */
static void choose_densities(const guide_tally *from, float densities[GUIDE_BINS]) {
    float total = 0;
    for (uint32_t bin = 0; bin < GUIDE_BINS; bin++)
        total += densities[bin] = sqrtf(blurred(from->powers, bin) / maxf(blurred(from->counts, bin), 1));
    for (uint32_t bin = 0; bin < GUIDE_BINS; bin++)
        densities[bin] = total > 0 ? mixf(densities[bin] * GUIDE_BINS / total, 1, EVEN_SHARE) : 1;
}

static void write_running_sums(const float *weights, float *sums) {
    for (uint32_t i = 0; i < SIDE; i++)
        sums[i + 1] = sums[i] + weights[i];
    for (uint32_t i = 1; i <= SIDE; i++)
        sums[i] /= sums[SIDE];
}

void guide_fit(const guide_tally halves[2], k_guide *guide) {
    guide_tally whole = {0};
    float densities[GUIDE_BINS], guided = 0, unguided = 0, trials = 0;
    /* Each half's guide is judged on the other's rays, so that it gets no credit for following noise. */
    for (int half = 0; half < 2; half++) {
        choose_densities(&halves[1 - half], densities);
        for (uint32_t bin = 0; bin < GUIDE_BINS; bin++) {
            whole.counts[bin] += halves[half].counts[bin];
            whole.powers[bin] += halves[half].powers[bin];
            trials += halves[half].counts[bin];
            unguided += halves[half].powers[bin];
            guided += halves[half].powers[bin] / densities[bin];
        }
    }
    guide->helps = guided < unguided && unguided > (1 + LEAST_VARIANCE) * trials;
    if (!guide->helps)
        return;
    choose_densities(&whole, densities);
    float sectors[SIDE] = {0};
    for (uint32_t bin = 0; bin < GUIDE_BINS; bin++)
        sectors[bin / SIDE] += densities[bin];
    write_running_sums(sectors, guide->sectors);
    for (size_t sector = 0; sector < SIDE; sector++)
        write_running_sums(densities + sector * SIDE, guide->rings[sector]);
}
