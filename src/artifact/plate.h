/* The plate format: its layers, its camera and its manifest. */
#pragma once

#include "artifact/kinds.h"
#include "base/transform.h"

#include <kiln/read/plate.h>

enum { PLATE_DEPTH_STEPS = 65535, PLATE_LARGEST_ID = 65535, PLATE_LONGEST_SIDE = 1 << 17 };

/* In the order of a manifest's files. */
typedef enum plate_layer {
    PLATE_DEPTH,
    PLATE_NORMAL,
    PLATE_ID,
    PLATE_COLOR,
    PLATE_SUN,
    PLATE_TRANSFER,
    PLATE_LAYER_COUNT
} plate_layer;

/* Ended by NULL. */
extern const char *const PLATE_LAYER_NAMES[PLATE_LAYER_COUNT + 1];

static inline bool plate_layer_is_per_anchor(plate_layer layer) { return layer >= PLATE_COLOR; }

typedef struct plate_layers {
    bool has[PLATE_LAYER_COUNT];
    bool float_depth;
} plate_layers;

uint32_t plate_texel_bytes(const plate_layers *layers, plate_layer layer);
/* Those of the shared layers, or of one anchor's. */
uint64_t plate_bytes(const plate_layers *layers, uint64_t texels, bool per_anchor);
/* `anchor` is unused for a shared layer. */
void plate_file_name(plate_layer layer, uint32_t anchor, char name[32]);

/* The ray through a place, in texels from the top left corner. It advances by 1 along the view axis. */
static inline dvec3 plate_ray(const kiln_plate_camera *c, uint32_t width, uint32_t height, double x, double y) {
    double across = 2 * x / width - 1 + c->shift[0], up = 1 - 2 * y / height + c->shift[1];
    return (dvec3){c->forward[0] + c->right[0] * across + c->up[0] * up,
                   c->forward[1] + c->right[1] * across + c->up[1] * up,
                   c->forward[2] + c->right[2] * across + c->up[2] * up};
}

typedef struct plate_sampling {
    float threshold, growth;
    uint32_t min_samples, max_samples, seed;
} plate_sampling;

typedef struct plate_round {
    uint32_t samples; /* in all, for a texel that has run until now */
    uint64_t running; /* texels that go on after it */
} plate_round;

/* All that a manifest says. */
typedef struct plate_record {
    kiln_plate plate; /* without its texels */
    plate_layers layers;
    plate_sampling sampling;
    bool denoised;
    double mean_samples;
    uint32_t round_count;
    const plate_round *rounds;
    const file_entry *files; /* [layer * anchor_count + anchor]; a shared layer's is that of anchor 0 */
} plate_record;

/* NULL when out of memory. */
json_t *plate_manifest(const plate_record *record);

/* From the manifest alone, without reading the layers. */
bool plate_has_float_depth(const char *folder, bool *float_depth, kiln_error *err);
