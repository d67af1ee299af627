/* Shaping lines of text, and centring them as a block. Lengths are in ems, +X along the text and +Y up. */
#pragma once

#include "scene/scene_file/font.h"

typedef struct placed_glyph {
    const mesh *ink;
    vec2 at;
} placed_glyph;

typedef struct text_layout {
    uint32_t glyph_count;
    placed_glyph *glyphs; /* those with ink */
    uint32_t missing;     /* the first character that the font lacks and shows as its box; 0 for none */
} text_layout;

/* `text` is UTF-8. Lines are 1.25 apart and start at the left, or at the right where they read from the right. */
bool text_lay_out(font *f, const char *text, arena *memory, text_layout *layout, kiln_error *err);
