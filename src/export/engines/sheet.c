#include "export/engines/sheet.h"

#include "base/srgb.h"

enum { GAP = 4, GAP_GREY = 24, CHEQUER_SIDE = 3, LONGEST_SHEET_SIDE = 8192 };
/* What the typical pixel is brought to, before the curve that keeps highlights below white. */
#define MIDDLE_GREY 0.3f

bool sheet_start(export_writer *w, sheet *s, uint32_t columns, uint32_t rows, uint32_t width, uint32_t height,
                 uint32_t cell_side) {
    uint64_t side = MIN(cell_side, LONGEST_SHEET_SIDE / MAX(columns, rows)), longer = MAX(width, height);
    side = side > longer ? side / longer * longer : side; /* enlarged texels are all of one size */
    *s = (sheet){columns, rows, (uint32_t)MAX(width * side / longer, 1), (uint32_t)MAX(height * side / longer, 1)};
    s->pixels = ARENA_NEW(w->memory, rgba, (size_t)columns * rows * s->cell_width * s->cell_height, w->err);
    return s->pixels != NULL;
}

static rgba *cell_row(const sheet *s, uint32_t column, uint32_t row, uint32_t y) {
    return s->pixels + (((size_t)row * s->columns + column) * s->cell_height + y) * s->cell_width;
}

void sheet_put(sheet *s, uint32_t column, uint32_t row, const uint16_t *texels, uint32_t width, uint32_t height) {
#pragma omp parallel for if (width > s->cell_width)
    for (uint32_t y = 0; y < s->cell_height; y++) {
        size_t top = (size_t)y * height / s->cell_height, bottom = MAX((y + 1ul) * height / s->cell_height, top + 1);
        for (uint32_t x = 0; x < s->cell_width; x++) {
            size_t left = (size_t)x * width / s->cell_width, right = MAX((x + 1ul) * width / s->cell_width, left + 1);
            float weight = 1 / (float)((bottom - top) * (right - left));
            rgba mean = {0};
            for (size_t v = top; v < bottom; v++)
                for (size_t u = left; u < right; u++)
                    mean = rgba_add_texel(mean, texels + 4 * (v * width + u), weight);
            cell_row(s, column, row, y)[x] = mean;
        }
    }
}

/* By the mean of the square roots, which neither a lamp nor a black corner sways much. */
static float exposure_of(const sheet *s) {
    double roots = 0, lit = 0;
    for (const rgba *p = s->pixels, *end = cell_row(s, 0, s->rows, 0); p < end; p++)
        if (luminance(p->rgb) > 0) {
            roots += sqrtf(luminance(p->rgb));
            lit++;
        }
    return lit ? (float)fmin(MIDDLE_GREY * (lit / roots) * (lit / roots), 1e30) : 1;
}

static void develop(rgba pixel, float exposure, bool light_square, uint8_t *out) {
    vec3 behind = v3_scale(v3(1, 0, 1), (light_square ? 0.12f : 0.04f) * (1 - saturate(pixel.alpha)));
    for (uint32_t colour = 0; colour < 3; colour++) {
        float light = maxf(v3_axis(pixel.rgb, colour) * exposure, 0);
        out[colour] = (uint8_t)lrintf(255 * srgb_from_linear(saturate(light / (1 + light) + v3_axis(behind, colour))));
    }
}

bool sheet_finish(export_writer *w, const sheet *s) {
    size_t width = s->columns * (s->cell_width + GAP) + GAP, height = s->rows * (s->cell_height + GAP) + GAP;
    uint8_t *bytes = arena_alloc(w->memory, width * height, 3, w->err);
    if (!bytes)
        return false;
    memset(bytes, GAP_GREY, 3 * width * height);
    float exposure = exposure_of(s);
#pragma omp parallel for
    for (uint32_t cell = 0; cell < s->columns * s->rows; cell++) {
        uint32_t column = cell % s->columns, row = cell / s->columns;
        size_t corner = (GAP + row * (s->cell_height + GAP)) * width + GAP + (size_t)column * (s->cell_width + GAP);
        for (uint32_t y = 0; y < s->cell_height; y++)
            for (uint32_t x = 0; x < s->cell_width; x++)
                develop(cell_row(s, column, row, y)[x], exposure, (x / CHEQUER_SIDE + y / CHEQUER_SIDE) % 2,
                        bytes + 3 * (corner + y * width + x));
    }
    return export_add_png(w, "sheet", &(image_pixels){(uint32_t)width, (uint32_t)height, 3, IMAGE_U8, bytes}) &&
           export_set(w, "sheet_exposure", json_f32(exposure));
}
