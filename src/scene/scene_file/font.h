/* A TrueType or OpenType font at weight 400, whose glyphs become meshes. Lengths are in ems. */
#pragma once

#include "import/model.h"

typedef struct font {
    arena memory;
    const char *path;
    struct FT_LibraryRec_ *library;
    struct FT_FaceRec_ *face;
    struct hb_font_t *shaper;
    float em_per_unit; /* of the shaper's positions */
    float ascent, descent;
    arena *mesh_memory;
    const mesh **glyphs; /* made on first use */
} font;

/* Meshes go into `mesh_memory`, and so outlive the font. NULL on failure. */
font *font_open(const char *path, arena *mesh_memory, kiln_error *err);
void font_close(font *f);

/* The glyph's ink, with its pen at the origin; a blank or a colour glyph has no triangles. NULL on failure. */
const mesh *font_glyph(font *f, uint32_t glyph, kiln_error *err);
