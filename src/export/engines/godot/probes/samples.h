/* An adaptive volume's signatures at any place. */
#pragma once

#include "export/engines/godot/probes/signatures.h"

typedef struct signed_tree {
    const kiln_probes *volume;
    const uint32_t *first_probes; /* [cell]: the probes are numbered through them all */
    signatures signatures;
} signed_tree;

typedef struct light_sample {
    vec3 at;
    vec3 in_voxel;      /* in sides from its middle */
    uint32_t probes[8]; /* of its zone */
    float lanes[MOST_LANES];
    /* For a fit. */
    float voxel_side;
    float weight;                   /* the cost of getting it wholly wrong, in zones */
    uint32_t judged_lanes, in_nook; /* bits, filled in when a leak is first found */
} light_sample;

void number_zone(const signed_tree *tree, const kiln_probe_cell *cell, const kiln_probe_zone *zone, uint32_t probes[8]);
light_sample sample_in_zone(const signed_tree *tree, const uint32_t probes[8], vec3 at, vec3 in_voxel);
/* False where the volume has no zone. */
bool sample_tree(const signed_tree *tree, vec3 at, light_sample *sample);
/* Whether the place is as dark in that lane only within a nook. */
bool sample_is_in_nook(const signed_tree *tree, light_sample *sample, uint32_t lane);
