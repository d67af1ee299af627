#include "export/engines/godot/probes/samples.h"

#include "artifact/probe_tree.h"
#include "export/engines/adaptive/nooks.h"
#include "runtime/tree_sampler.h"

void number_zone(const signed_tree *tree, const kiln_probe_cell *cell, const kiln_probe_zone *zone,
                 uint32_t probes[8]) {
    for (int i = 0; i < 8; i++)
        probes[i] = tree->first_probes[cell - tree->volume->tree->cells] + zone->probes[i];
}

light_sample sample_in_zone(const signed_tree *tree, const uint32_t probes[8], vec3 at, vec3 in_voxel) {
    light_sample sample = {at, in_voxel};
    memcpy(sample.probes, probes, sizeof sample.probes);
    float weights[8];
    corner_weights(in_voxel, weights);
    for (int i = 0; i < 8; i++)
        for (uint32_t lane = 0; lane < tree->signatures.lane_count; lane++)
            sample.lanes[lane] += weights[i] * signature(&tree->signatures, probes[i])[lane];
    return sample;
}

bool sample_tree(const signed_tree *tree, vec3 at, light_sample *sample) {
    tree_place place;
    if (!tree_locate(tree->volume->tree, at, v3_all(0), &place))
        return false;
    uint32_t probes[8];
    number_zone(tree, place.cell, place.zone, probes);
    *sample = sample_in_zone(tree, probes, at, place.point);
    return true;
}

typedef struct darkness {
    const signed_tree *tree;
    uint32_t lane;
    float level;
} darkness;

static bool is_as_dark(const void *context, vec3 point) {
    const darkness *d = context;
    light_sample there;
    return sample_tree(d->tree, point, &there) && !is_leak(there.lanes[d->lane], d->level);
}

bool sample_is_in_nook(const signed_tree *tree, light_sample *s, uint32_t lane) {
    if (!(s->judged_lanes >> lane & 1))
        s->in_nook |= (uint32_t)is_nook(s->at, is_as_dark, &(darkness){tree, lane, s->lanes[lane] / 2}) << lane;
    s->judged_lanes |= 1u << lane;
    return s->in_nook >> lane & 1;
}
