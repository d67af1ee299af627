/* Where a detail atlas's parts lie: crops, and their places on pages. */
#pragma once

#include "base/arena.h"

#include <kiln/read/detail.h>

/* Crops and places are whole cells, and a cell is one texel of the last level: so no level mixes two parts. */
enum { DETAIL_LEVELS = 5, DETAIL_CELL = 1 << (DETAIL_LEVELS - 1) };
enum { DETAIL_SMALLEST_MAP = 64, DETAIL_LARGEST_MAP = 4096, DETAIL_LARGEST_PAGE = 16384, DETAIL_MOST_PARTS = 16384 };

/* The box around the bytes that are not 0 among size x size, `stride` bytes apart, widened by `padding` and then to
 * whole cells, inside the square. Its width is 0 when there are none. */
kiln_detail_box detail_crop(const uint8_t *covered, size_t stride, uint32_t size, uint32_t padding);

/* Places the atlas's `parts` on pages of side `page`, a power of two, and sets its sides and page count. */
bool detail_pack(kiln_detail *atlas, kiln_detail_part *parts, uint32_t page, kiln_error *err);
/* Sets a placed part's scale and offset. */
void detail_set_transform(const kiln_detail *atlas, kiln_detail_part *part);
/* By number. */
void detail_sort_parts(kiln_detail_part *parts, uint32_t count);
int detail_compare_numbers(const void *part, const void *other_part);
