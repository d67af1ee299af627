/* The light of a lattice's probes as it is stored: every anchor, switchable light and shadow mask, fitted in turn. */
#pragma once

#include "bake/probes/adaptive/fit.h"

typedef struct stored_light {
    arena memory;
    kiln_packed_probe *anchors; /* [anchor * probe_count + probe] */
    /* As in kiln_probe_cell. */
    uint32_t *starts;
    kiln_packed_probe *entries;
    uint8_t *masks;
    clipping clipped;
} stored_light;

/* Release `memory` whatever the outcome. */
bool store_light(fitting *f, stored_light *stored, kiln_error *err);
