#include "bake/probes/order.h"

#include "base/vec3_array.h"

static uint32_t cluster_of_probe(const probe_order *order, uint32_t probe) {
    return nearest_cluster(&order->clusters, probe_position(order->grid, probe, NULL));
}

bool order_probes(const world *w, const kiln_probe_grid *grid, arena *memory, probe_order *out, kiln_error *err) {
    *out = (probe_order){grid};
    if (!clusters_for_box(w, dvec3_from(v3_from(grid->min)), dvec3_from(v3_from(grid->max)), &out->clusters, err))
        return false;
    out->starts[out->clusters.count] = grid->count;
    if (out->clusters.count == 1)
        return true;
    if (!(out->probes = ARENA_NEW(memory, uint32_t, grid->count, err)))
        return false;
    uint32_t next[MOST_CLUSTERS + 1] = {0};
    for (uint32_t probe = 0; probe < grid->count; probe++)
        next[cluster_of_probe(out, probe) + 1]++;
    for (uint32_t cluster = 1; cluster < out->clusters.count; cluster++)
        out->starts[cluster] = next[cluster] += next[cluster - 1];
    for (uint32_t probe = 0; probe < grid->count; probe++)
        out->probes[next[cluster_of_probe(out, probe)]++] = probe;
    return true;
}

bool place_in_order(placer *p, const probe_order *order, uint32_t first, uint32_t count, probe_site *sites,
                    kiln_error *err) {
    for (uint32_t at = 0, length; at < count; at += length) {
        uint32_t probe = probe_at_turn(order, first + at);
        for (length = 1; at + length < count && probe_at_turn(order, first + at + length) == probe + length;)
            length++;
        if (!placer_place(p, order->grid, probe, length, sites + at, err))
            return false;
    }
    return true;
}
