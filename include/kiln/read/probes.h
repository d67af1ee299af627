/* Probe volumes: diffuse light at any point, normal and hour. */
#ifndef KILN_READ_PROBES_H
#define KILN_READ_PROBES_H

#include <kiln/read/lights.h>
#include <kiln/read/probe_tree.h>

enum { KILN_MOST_LOCAL_VOLUMES = 4, KILN_DISTANCE_MAP_SIDE = 8 };

/* Probe (x, y, z) belongs at min + spacing * (x, y, z), and has the index (z * dims[1] + y) * dims[0] + x. */
typedef struct kiln_probe_grid {
    float min[3], max[3], spacing;
    uint32_t dims[3], count;
} kiln_probe_grid;

/* What geometry alone says about a probe. Lengths are in grid spacings; sixes run +X, -X, +Y, -Y, +Z, -Z. */
typedef struct kiln_probe {
    float offset[3];       /* from its place on the grid */
    uint32_t distance_map; /* its place in distance_maps */
    /* Bit x + 4y + 16z: its map hides nothing of that block, of the 4 x 4 x 4 that fill the eight cells around it. */
    uint64_t open_blocks;
    uint16_t backfaces; /* how many of 24 rays meet the inside of a solid */
    bool enabled;
    float mean_distance[6], mean_square_distance[6];
} kiln_probe;

/* A point r, in spacings from the probe, lies (normal . r) / 127 - distance / 85 behind the surface. */
typedef struct kiln_surface_plane {
    int8_t normal[3];
    uint8_t distance;
} kiln_surface_plane;

/* The first surface in each direction, as [face][row][column] of a cube whose outer samples lie on its edges. */
typedef struct kiln_distance_map {
    kiln_surface_plane planes[6][KILN_DISTANCE_MAP_SIDE][KILN_DISTANCE_MAP_SIDE];
} kiln_distance_map;

/* Irradiance about each axis as linear RGB and a zero. */
typedef struct kiln_probe_lobes {
    float rgb[6][4];
} kiln_probe_lobes;

/* Radiance as real spherical harmonics, in the order 1, y, z, x, xy, yz, 3zz - 1, xz, xx - yy. */
typedef struct kiln_probe_harmonics {
    float rgb[9][3];
} kiln_probe_harmonics;

/* How an anchor's bake went: the probes that were sampled, and how many of them went on after each round. */
typedef struct kiln_probe_rounds {
    uint32_t enabled, round_count;
    const uint32_t *active;
} kiln_probe_rounds;

/* A volume, checked and decoded. Any number of threads may sample it. An adaptive one has its probes, and its lights'
 * and masks' values, in `tree`. Its grid has no probes, but only a box, and as `spacing` the scale of the fade past it.
 */
typedef struct kiln_probes {
    uint32_t schema, sample_count, seed;
    kiln_probe_grid grid;
    uint32_t anchor_count;
    const float *anchors;                  /* hours */
    const kiln_probe *probes;              /* [probe] */
    const kiln_probe_lobes *lobes;         /* [anchor * grid.count + probe] */
    const kiln_probe_harmonics *harmonics; /* the same, or NULL */
    const kiln_probe_rounds *rounds;       /* [anchor], or NULL */
    /* NULL without an emitter layer. */
    const kiln_probe_lobes *emitter_lobes; /* [probe] */
    const float *emitter_scales;           /* [anchor]: how much of the layer `lobes` hold; a tree holds none */
    bool emitters_direct;
    /* NULL without distances.bin. */
    const kiln_distance_map *distance_maps;
    uint32_t distance_map_count;
    bool direct_sun; /* whether the probes hold the sun's direct light */
    uint32_t light_count, mixed_count;
    const kiln_light *lights;
    const kiln_mixed_light *mixed;
    /* [mixed light][probe], 255 where it is unshadowed. The sun has [anchor * grid.count + probe]. */
    const uint8_t *const *shadow_masks;
    kiln_light_index light_index;
    const kiln_probe_tree *tree; /* NULL for a dense volume */
} kiln_probes;

/* Reads schemas 1 to 4 and checks every byte. A bake folder stands for its only volume, and a left-over one is refused.
 * Keeps nothing of `source`. On failure, returns NULL and fills `err`. */
KILN_API kiln_probes *kiln_probes_open(const kiln_source *source, kiln_error *err);
KILN_API void kiln_probes_free(kiln_probes *volume);

/* Streaming. This opens an adaptive volume with none of its cells loaded, and a dense one whole. Where a cell is not
 * loaded, the probes have no answer. No thread may sample a volume while one of its cells is loaded or dropped. */
KILN_API kiln_probes *kiln_probes_open_index(const kiln_source *source, kiln_error *err);
/* Loads and checks tree->cells[cell], unless it is loaded. `source` must give the same artifact as it did when the
 * volume was opened. On failure, changes nothing and fills `err`. */
KILN_API bool kiln_probes_load_cell(kiln_probes *volume, uint32_t cell, const kiln_source *source, kiln_error *err);
/* Frees a cell's memory, if it is loaded. */
KILN_API void kiln_probes_drop_cell(kiln_probes *volume, uint32_t cell);

/* A volume without switchable lights, whose probes hold them at `levels`. An emitter layer stays, times its level. It
 * borrows the rest from `volume`. Free it first, with kiln_probes_free(). On failure, returns NULL and fills `err`. */
KILN_API kiln_probes *kiln_probes_fold(const kiln_probes *volume, const kiln_levels *levels, kiln_error *err);

/* What lights a scene. Only `volume` is required; the volumes are borrowed. */
typedef struct kiln_probe_lighting {
    const kiln_probes *volume;
    const kiln_probes *locals[KILN_MOST_LOCAL_VOLUMES]; /* finer volumes, up to the first NULL; earlier ones win */
    float emitter_scale;                                /* of an emitter layer: 0 is off, 1 as the recipe states them */
    float fallback[3];                                  /* the answer where the probes have none */
} kiln_probe_lighting;

/* Call once before sampling: says why the volumes cannot be used together. */
KILN_API bool kiln_probe_lighting_check(const kiln_probe_lighting *lighting, kiln_error *err);

/* Writes the irradiance on a surface whose normal need not be of unit length. Past a volume's box, its light fades to
 * the fallback. Returns false, and writes that, beyond the fade, where no probe sees the point, and for a zero normal
 * or input that is not finite. */
KILN_API bool kiln_probes_sample(const kiln_probe_lighting *lighting, const float position[3], const float normal[3],
                                 float hour, float irradiance[3]);
/* The same with switchable lights at `levels` instead of 1. An emitter layer then follows its level, not the lighting's
 * emitter_scale. */
KILN_API bool kiln_probes_sample_levels(const kiln_probe_lighting *lighting, const kiln_levels *levels,
                                        const float position[3], const float normal[3], float hour,
                                        float irradiance[3]);
/* The share of volume->mixed[light] that reaches the probes which light that surface; 1 where they have no answer. */
KILN_API float kiln_probes_shadow_mask(const kiln_probe_lighting *lighting, uint32_t light, const float position[3],
                                       const float normal[3], float hour);

#endif
