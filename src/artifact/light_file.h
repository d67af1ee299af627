/* The switchable lights of any artifact: lights.bin, and the manifest's "lights". */
#pragma once

#include "artifact/store.h"

#include <kiln/read/probes.h>

#define LIGHTS_FILE "lights.bin"

typedef enum block_kind { BLOCK_TILE, BLOCK_RUN, BLOCK_PROBE } block_kind;

/* What an artifact's lights are stored in. */
typedef struct light_layout {
    block_kind kind;
    uint32_t block_count, anchor_count; /* of the whole artifact */
    uint32_t extent;                    /* in texels: a page's side, or all the runs together */
    bool directional;                   /* tiles have directions, and probes harmonics */
} light_layout;

static inline uint32_t tiles_across(uint32_t size) { return (size + KILN_TILE_SIDE - 1) / KILN_TILE_SIDE; }

/* Adds the file to the draft and its listing to the manifest, unless `count` is 0. */
bool lights_write(store_draft *draft, const light_layout *layout, const kiln_light *lights, uint32_t count,
                  json_t **root, kiln_error *err);

/* Reads "lights", if the manifest has it. The list has room for one more. Unless `keep`, blocks are only checked. */
kiln_light *lights_read(manifest *m, const light_layout *layout, bool keep, arena *memory, uint32_t *count);

/* The hours' scales of a light or an emitter layer. NULL on failure. */
const float *field_scales(manifest_field f, uint32_t anchor_count, arena *memory);
/* The name and scales of lights[place], whose name must be none of the earlier ones'. */
void field_light(manifest_field f, uint32_t anchor_count, arena *memory, kiln_light *lights, uint32_t place);
