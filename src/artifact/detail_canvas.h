/* One uncompressed page of a detail atlas, filled cell by cell. Every level is rounded once, from floats. */
#pragma once

#include "artifact/detail_layout.h"
#include "base/vec3.h"

typedef struct detail_texel {
    vec3 base, normal; /* linear, and in the tangent frame */
    float roughness;
    float coverage; /* 0 for an empty texel */
} detail_texel;

enum { SRGB_BUCKETS = 4096 };

typedef struct detail_canvas {
    uint32_t width, height;
    uint32_t channels[KILN_DETAIL_MAP_COUNT];
    uint8_t *levels[KILN_DETAIL_MAP_COUNT][DETAIL_LEVELS];
    /* A bucket of linear values is narrower than any sRGB code, so one comparison settles between two codes. */
    uint8_t srgb_floor[SRGB_BUCKETS + 1];
    float srgb_limits[256];
} detail_canvas;

/* All empty. The maps are RGBA when `all_rgba`; otherwise they are RGBA, RG and R, as the BC encoders take them. */
bool detail_canvas_open(detail_canvas *canvas, uint32_t width, uint32_t height, bool all_rgba, arena *memory,
                        kiln_error *err);
/* Writes a cell at (x, y) into every level, and spoils `cell`. Threads may write different cells at once. */
void detail_canvas_put(const detail_canvas *canvas, uint32_t x, uint32_t y,
                       detail_texel cell[DETAIL_CELL * DETAIL_CELL]);
/* The maps of an RGBA canvas, which they point into. */
void detail_canvas_textures(const detail_canvas *canvas, kiln_detail_texture textures[KILN_DETAIL_MAP_COUNT]);

static inline uint8_t unorm_byte(float value) { return (uint8_t)(saturate(value) * 255 + 0.5f); }
static inline uint8_t normal_byte(float value) { return unorm_byte(value * 0.5f + 0.5f); }
static inline float normal_from_byte(float byte) { return byte * (2.0f / 255) - 1; }
