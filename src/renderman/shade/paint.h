/* A glTF material's base texture, which tints Cs and Os. */
#pragma once

#include "image/image.h"
#include "import/model.h"
#include "renderman/shade/shading.h"

/* Decoded when a point first needs it. */
typedef struct paint_image {
    const texture *source;
    _Atomic(const image *) decoded;
} paint_image;

typedef struct paint {
    paint_image *picture;
    const k_material *material;
} paint;

/* The primvar that holds the texture's coordinates. */
#define PAINT_COORDINATES "__paint_st"

/* `at` holds those coordinates. */
bool paint_apply(shading_level *level, const paint *p, sl_register *const at[2]);
