/* Godot filters lightmaps bicubically, which reaches a texel farther than a bake's charts are padded for, and draws
 * bright seams. At twice the size, that filter reaches about as far as a bilinear one did. */
#pragma once

#include <stdint.h>

enum { BICUBIC_PADDING = 3 }; /* from which charts are far enough apart as they are */

/* From size x size RGBA half floats to twice that each way. */
void upsample_layer(const uint16_t *texels, uint32_t size, uint16_t *doubled);
