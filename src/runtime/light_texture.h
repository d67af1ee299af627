/* Switchable lights as KilnLights, in shaders/common.glsl, reads them. */
#pragma once

#include "runtime/gpu_words.h"

typedef struct gpu_lights {
    const kiln_light *lights;
    uint32_t light_count, block_count;
    const kiln_light_index *index; /* NULL to store the scales alone */
    /* The artifact's anchors, and the hours that the shader's KilnHours count. */
    const float *anchors, *hours;
    uint32_t anchor_count, hour_count;
    /* Stores a light's blocks, `block_texels` each, and returns the first texel. */
    uint64_t (*add_blocks)(gpu_words *w, const kiln_light *light, const void *context);
    const void *context;
    uint32_t block_texels;
} gpu_lights;

/* Fills the texel `header`, which stays 0 without lights. */
void gpu_lights_pack(gpu_words *w, uint64_t header, const gpu_lights *table);

bool light_texture_pack(const kiln_light_texture_desc *desc, arena *memory, kiln_light_texture *texture,
                        kiln_error *err);
