/* Tracing a run of a plate's blocks: one ray through each texel for the geometry, then rounds of paths for the light.
 */
#pragma once

#include "bake/plate/plan.h"
#include "transport/tracer.h"

/* What some blocks found, besides their texels. */
typedef struct plate_tally {
    uint64_t samples, surface_texels;
    double min[3], max[3]; /* these two and the depths hold only with surface texels */
    float nearest, farthest;
    clipping clipped;   /* of the colour, at all anchors */
    uint64_t running[]; /* after each round */
} plate_tally;

static inline size_t plate_tally_bytes(const plate_plan *plan) {
    return sizeof(plate_tally) + plan->round_count * sizeof(uint64_t);
}
void plate_tally_add(const plate_plan *plan, plate_tally *sum, const plate_tally *more);

typedef struct plate_sampler plate_sampler;

/* The host memory that a block takes while it is traced. */
size_t plate_sampler_block_bytes(const plate_plan *plan);
/* For up to `most_blocks` at a time. NULL on failure. */
plate_sampler *plate_sampler_create(const plate_plan *plan, uint32_t most_blocks, arena *memory, kiln_error *err);

/* Fills a zeroed `tally`, and `words` as [block][plane][row][column]. The tracer must hold the plate's lighting. */
bool plate_sampler_run(plate_sampler *s, tracer *t, uint32_t first_block, uint32_t block_count, plate_tally *tally,
                       uint32_t *words, kiln_error *err);
