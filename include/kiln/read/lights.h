/* What lightmaps, probes and reflections share: lights that a game switches, and the shadows of mixed lights. */
#ifndef KILN_READ_LIGHTS_H
#define KILN_READ_LIGHTS_H

#include <kiln/read/source.h>

enum { KILN_MOST_LIGHTS = 256, KILN_MOST_MIXED_LIGHTS = 256, KILN_TILE_SIDE = 8, KILN_TILE_TEXELS = 64 };

/* A switchable light with its bounces, at level 1, stored only where it matters. An artifact's own images and probes
 * hold none of it. Every artifact of a bake lists the same lights in the same order. */
typedef struct kiln_light {
    const char *name;
    const float *scales; /* [anchor]: multiplies the level */
    /* What is stored, in increasing order: in a lightmap, tiles of 8 x 8 texels, numbered row by row and page after
     * page; in a reflection, runs of 64 texels through all mips; in a volume, single probes. */
    uint32_t block_count;
    const uint32_t *blocks;
    /* Lightmaps and reflections: [block * 64 + texel], as RGB9E5. Texels past an image's end are 0. */
    const uint32_t *texels;
    /* Directional lightmaps, else NULL: [(block * 64 + texel) * 3 + colour]. As in kiln_lightmap.directional, in shares
     * of the texel's irradiance: x, y and z in steps of 3 / 127, and w in steps of 1 / 127. */
    const int8_t (*directions)[4];
    /* Volumes: [block]. */
    const struct kiln_probe_lobes *lobes;
    const struct kiln_probe_harmonics *harmonics; /* NULL where the volume has none. An emitter layer's are estimated */
    /* A volume's emitter layer is its last light, "emitters". Unlike the others, `lobes` hold it already, at level 1.
     */
    bool is_emitter_layer;
} kiln_light;

/* A light's place in the list, or -1 if none has that name. */
KILN_API int32_t kiln_light_find(const kiln_light *lights, uint32_t count, const char *name);

/* For each light, by its place in the list, what multiplies its red, green and blue, on top of its scale at the hour.
 * One kiln_levels serves every artifact of a bake. Functions take NULL for all at 1, and a negative level as 0. */
typedef struct kiln_levels {
    float rgb[KILN_MOST_LIGHTS + 1][3]; /* one more, for an emitter layer */
} kiln_levels;

/* Puts every light at 1. */
KILN_API void kiln_levels_reset(kiln_levels *levels);
/* Returns false, and changes nothing, if no light has that name. */
KILN_API bool kiln_levels_set(kiln_levels *levels, const kiln_light *lights, uint32_t count, const char *name,
                              const float rgb[3]);

/* A level as a user gives it. */
typedef struct kiln_named_level {
    const char *name;
    float rgb[3];
} kiln_named_level;

typedef struct kiln_light_entry {
    uint32_t light, block; /* the second is a place in that light's `blocks` */
} kiln_light_entry;

/* The lights that reach tile, run or probe i are entries[starts[i]] up to entries[starts[i + 1]], in order of light.
 * Both are NULL without lights. */
typedef struct kiln_light_index {
    const uint32_t *starts;
    const kiln_light_entry *entries;
} kiln_light_index;

enum kiln_shadow_caster { KILN_SHADOW_OF_SUN, KILN_SHADOW_OF_LAMP, KILN_SHADOW_OF_MESHES };

/* A light whose direct share the engine draws, times a baked mask. */
typedef struct kiln_mixed_light {
    const char *name; /* its [[light]]'s, or "sun" */
    const char *node; /* a lamp's glTF node, or "" */
    uint32_t kind;    /* a kiln_shadow_caster. Each lamp has its own mask, and a light's emissive meshes share one */
    /* In a lightmap, its mask is this channel inside this box, and 0 outside it, where the channel may be another's. */
    uint32_t channel;
    float min[3], max[3];
} kiln_mixed_light;

#endif
