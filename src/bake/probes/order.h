/* The order in which a volume's probes are baked: cluster by cluster, so that each origin is taken once. */
#pragma once

#include "bake/probes/placement.h"
#include "scene/origin.h"

typedef struct probe_order {
    const kiln_probe_grid *grid;
    cluster_set clusters;
    uint32_t starts[MOST_CLUSTERS + 1];
    uint32_t *probes; /* NULL for one cluster, whose order is the grid's */
} probe_order;

bool order_probes(const world *w, const kiln_probe_grid *grid, arena *memory, probe_order *out, kiln_error *err);
/* placer_place(), for a range of turns. */
bool place_in_order(placer *p, const probe_order *order, uint32_t first, uint32_t count, probe_site *sites,
                    kiln_error *err);

static inline uint32_t probe_at_turn(const probe_order *order, uint32_t turn) {
    return order->probes ? order->probes[turn] : turn;
}
