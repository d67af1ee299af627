/* Pictures of half floats, as 8-bit PNG. */
#pragma once

#include "image/image.h"

/* Clamps linear RGBA halves to 0..1. Colour is encoded as sRGB unless `pixels->linear`; alpha never is. */
bool half_png_encode(arena *memory, const image_pixels *pixels, byte_span *file, kiln_error *err);
