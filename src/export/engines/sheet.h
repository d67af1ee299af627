/* Contact sheets: a grid of small pictures under one exposure, to see at a glance what was baked. */
#pragma once

#include "export/engines/writer.h"
#include "runtime/half_texels.h"

typedef struct sheet {
    uint32_t columns, rows, cell_width, cell_height;
    rgba *pixels; /* [row][column][y][x] */
} sheet;

/* For pictures of `width` x `height`, which are scaled to cells whose longer side is `cell_side` or less. */
bool sheet_start(export_writer *w, sheet *s, uint32_t columns, uint32_t rows, uint32_t width, uint32_t height,
                 uint32_t cell_side);
/* From RGBA half floats that are already multiplied by their alpha. A chequer shows through. */
void sheet_put(sheet *s, uint32_t column, uint32_t row, const uint16_t *texels, uint32_t width, uint32_t height);
/* Adds the PNG, and sets "sheet_exposure". */
bool sheet_finish(export_writer *w, const sheet *s);
