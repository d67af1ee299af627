/* Where probes stand and what they can see: all that depends on geometry alone. */
#pragma once

#include "artifact/probes.h"
#include "transport/tracer.h"

/* About how many rays a probe takes, for sizing units of work. */
enum { PLACEMENT_RAYS = 332 };

/* Remembers what it learns about the world's solids, so keep one for all volumes. One thread calls it. */
typedef struct placer placer;

/* Borrows the tracer and its world until placer_close(). NULL on failure. */
placer *placer_open(tracer *t, const world *w, kiln_error *err);
void placer_close(placer *p);

/* Fills the sites of probes `first` to `first + count - 1`. A site does not depend on how the ranges are cut. */
bool placer_place(placer *p, const kiln_probe_grid *grid, uint32_t first, uint32_t count, probe_site *sites,
                  kiln_error *err);

/* Many walls are not closed meshes, and their geometry alone does not tell them from rooms with unflipped normals. So
 * once its light is known, a probe that sees mostly backs and has next to no light in any channel is disabled. */
typedef struct darkness {
    uint32_t channel_count;
    float most[K_MAX_CHANNELS]; /* the mean lobe, as R + G + B, that still counts as no light */
} darkness;

darkness darkness_under(const world *w, const lighting *light);
/* `means` holds `channel_floats` floats for each channel, the lobes first. True when it disables the probe. */
bool disable_if_walled_in(const darkness *dark, probe_site *site, const float *means, size_t channel_floats);
