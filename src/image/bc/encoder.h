/* The block encoders are written once over vectors that hold one block a lane, and built at each width. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BC_MOST_LANES = 16, BC7_RUN_BLOCKS = 1024 };

typedef struct bc7_texels {
    uint32_t rgba[16];
} bc7_texels;

typedef struct bc_encoder {
    uint32_t lanes;
    /* `batches` times `lanes` blocks that lie side by side in four rows: BC4 for one channel, BC5 for two. */
    void (*bc4)(const uint8_t *texels, size_t pitch, size_t channels, uint32_t batches, uint8_t *blocks);
    /* At most BC7_RUN_BLOCKS. */
    void (*bc7)(const bc7_texels *texels, uint32_t count, uint8_t *blocks);
} bc_encoder;

extern const bc_encoder BC_ENCODER_4, BC_ENCODER_8, BC_ENCODER_16;
