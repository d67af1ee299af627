/* One page of a detail atlas, from its parts to its three KTX2 files. */
#pragma once

#include "artifact/detail_canvas.h"
#include "bake/detail/plan.h"

/* What compression lost on level 0 of the crops, summed over pages. */
typedef struct detail_loss {
    uint64_t texels, squares[KILN_DETAIL_MAP_COUNT];
} detail_loss;

bool detail_paint_page(const detail_plan *plan, uint32_t page, const detail_canvas *canvas, kiln_error *err);
/* Paints and compresses it. Adds its files to the draft and to the plan's record, and its losses to `loss`. */
bool detail_bake_page(const detail_plan *plan, uint32_t page, store_draft *draft, detail_loss *loss, kiln_error *err);
