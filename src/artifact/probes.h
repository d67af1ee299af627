/* Probe volumes on disk: the grid's rule, and the writer. The reader is kiln_probes_open(). */
#pragma once

#include "artifact/store.h"
#include "base/clipping.h"
#include "base/transform.h"

#include <kiln/read/probes.h>

/* Both refuse, with an error that has no place yet, bounds that the spacing does not divide.
 * From the floats that are stored, which may miss by their rounding. */
bool probe_grid_make(vec3 min, vec3 max, float spacing, kiln_probe_grid *grid, kiln_error *err);
/* From the numbers as they were typed. Chooses floats near them that pfx's readers accept, if there are any. */
bool probe_grid_fit(const double min[3], const double max[3], double spacing, kiln_probe_grid *grid, kiln_error *err);

enum { PROBE_ENABLED = 1, PROBE_BACKFACE_SHIFT = 1 };

/* The end of a probe's record, as stored: halves, in grid spacings. */
typedef struct probe_geometry {
    uint16_t mean_distance[6], mean_square_distance[6], offset[3];
    uint16_t flags;
} probe_geometry;

/* All that geometry alone says about one probe. Plain data without padding. */
typedef struct probe_site {
    probe_geometry geometry;
    kiln_distance_map distances; /* all zeros when nothing is near */
    uint32_t open_backfaces;     /* as the count in the flags, but with the backs of open surfaces too; not stored */
} probe_site;

static inline bool probe_enabled(const probe_geometry *geometry) { return geometry->flags & PROBE_ENABLED; }
/* Where a probe gathers its light: its place on the grid, plus the offset in `geometry` unless that is NULL. */
dvec3 probe_position(const kiln_probe_grid *grid, uint32_t index, const probe_geometry *geometry);

typedef struct probe_volume_desc {
    kiln_probe_grid grid;
    uint32_t anchor_count;
    const float *anchors;
    uint32_t sample_count, seed;
    bool harmonics;
    const float *emitter_scales; /* per anchor; NULL without an emitter layer */
    bool emitters_direct, direct_sun;
    /* As in kiln_probes. They are read only by probe_writer_commit(). */
    uint32_t light_count, mixed_count;
    const kiln_light *lights;
    const kiln_mixed_light *mixed;
    const uint8_t *const *shadow_masks;
} probe_volume_desc;

/* What kiln_probes_free() takes. */
typedef struct owned_probes {
    kiln_probes volume;
    arena memory;
    struct stored_cell *cells; /* of an adaptive volume that was opened, not folded */
} owned_probes;

typedef kiln_probe_rounds probe_rounds;

typedef struct probe_writer probe_writer;

/* An upper bound on all but the switchable lights, for store_target.bytes. */
uint64_t probe_volume_bytes(const probe_volume_desc *desc);
/* The target's kind is &probes_kind. Borrows the desc's arrays until the writer ends. NULL on failure. */
probe_writer *probe_writer_begin(const store_target *target, const probe_volume_desc *desc, kiln_error *err);
/* Adds the next `count` probes in index order. For each probe, `light` holds each anchor and then any emitter layer,
 * and for each of those 18 floats, or 45 with harmonics: the tracer's sums over its sample count. The light of a
 * disabled probe is not read. */
bool probe_writer_add(probe_writer *writer, uint32_t count, const probe_site *sites, const float *light,
                      kiln_error *err);
/* Of the channel that has lost most so far. */
clipping probe_writer_clipping(const probe_writer *writer);
/* Ends the writer, whatever the outcome. `rounds` has an entry per anchor, or is NULL. */
bool probe_writer_commit(probe_writer *writer, const probe_rounds *rounds, kiln_error *err);
/* Ends the writer, which may be NULL, and leaves the folder as it was. */
void probe_writer_abandon(probe_writer *writer);
