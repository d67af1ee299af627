/* A part's layers, evaluated at each of its texels. */
#pragma once

#include "artifact/detail_canvas.h"
#include "bake/detail/parts.h"

/* Paints the part's crop at its place on the canvas. Inside a parallel region, idle threads help with it. */
bool detail_paint(const detail_input *input, uint32_t padding, const detail_canvas *canvas, kiln_error *err);
