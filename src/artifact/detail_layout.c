#include "artifact/detail_layout.h"

#include "base/vec3.h"

#include <stdlib.h>

static uint32_t whole_cells(uint32_t texels) { return (texels + DETAIL_CELL - 1) / DETAIL_CELL * DETAIL_CELL; }

static uint32_t power_of_two_above(uint32_t least) {
    uint32_t power = 1;
    while (power < least)
        power *= 2;
    return power;
}

kiln_detail_box detail_crop(const uint8_t *covered, size_t stride, uint32_t size, uint32_t padding) {
    uint32_t left = size, right = 0, top = size, bottom = 0;
    for (uint32_t y = 0; y < size; y++) {
        const uint8_t *row = covered + y * stride * size;
        uint32_t first = 0, end = size;
        while (first < end && !row[first * stride])
            first++;
        if (first == end)
            continue;
        while (!row[(end - 1) * stride])
            end--;
        left = MIN(left, first);
        right = MAX(right, end);
        top = MIN(top, y);
        bottom = y + 1;
    }
    if (!bottom)
        return (kiln_detail_box){0};
    left = (left - MIN(left, padding)) / DETAIL_CELL * DETAIL_CELL;
    top = (top - MIN(top, padding)) / DETAIL_CELL * DETAIL_CELL;
    return (kiln_detail_box){left, top, MIN(whole_cells(right + padding), size) - left,
                             MIN(whole_cells(bottom + padding), size) - top};
}

static int order(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

int detail_compare_numbers(const void *part, const void *other_part) {
    return order(((const kiln_detail_part *)part)->number, ((const kiln_detail_part *)other_part)->number);
}

void detail_sort_parts(kiln_detail_part *parts, uint32_t count) {
    qsort(parts, count, sizeof *parts, detail_compare_numbers);
}

static int tallest_first(const void *left, const void *right) {
    const kiln_detail_part *a = *(kiln_detail_part *const *)left, *b = *(kiln_detail_part *const *)right;
    int by_height = order(b->crop.height, a->crop.height), by_width = order(b->crop.width, a->crop.width);
    return by_height ? by_height : by_width ? by_width : order(a->number, b->number);
}

typedef struct shelf {
    uint32_t page, y, filled;
} shelf;

typedef struct packer {
    uint32_t count, page_side;
    kiln_detail_part **queue;
    shelf *shelves;
    uint32_t *page_bottoms;
} packer;

typedef struct extent {
    uint32_t width, height, pages;
} extent;

/* Each part takes the first shelf with room, all of which are tall enough, or opens one on the first page with room. */
static extent shelve(const packer *p, uint32_t shelf_width) {
    extent used = {0};
    uint32_t shelf_count = 0;
    for (uint32_t i = 0; i < p->count; i++) {
        kiln_detail_part *part = p->queue[i];
        uint32_t width = whole_cells(part->crop.width), height = whole_cells(part->crop.height);
        shelf *s = p->shelves;
        while (s < p->shelves + shelf_count && s->filled + width > shelf_width)
            s++;
        if (s == p->shelves + shelf_count) {
            uint32_t page = 0;
            while (page < used.pages && p->page_bottoms[page] + height > p->page_side)
                page++;
            if (page == used.pages)
                p->page_bottoms[used.pages++] = 0;
            p->shelves[shelf_count++] = (shelf){page, p->page_bottoms[page], 0};
            p->page_bottoms[page] += height;
        }
        part->page = s->page;
        part->at[0] = s->filled;
        part->at[1] = s->y;
        s->filled += width;
        used.width = MAX(used.width, s->filled);
        used.height = MAX(used.height, s->y + height);
    }
    if (used.pages > 1)
        return (extent){p->page_side, p->page_side, used.pages};
    return (extent){power_of_two_above(used.width), power_of_two_above(used.height), 1};
}

/* Fewer pages, then less area, then nearer to a square. */
static bool is_smaller(extent a, extent b) {
    if (a.pages != b.pages)
        return a.pages < b.pages;
    if (a.width * a.height != b.width * b.height)
        return a.width * a.height < b.width * b.height;
    return MAX(a.width, a.height) < MAX(b.width, b.height);
}

static extent shelve_tightly(const packer *p, uint32_t widest) {
    uint32_t best_width = p->page_side;
    extent best = shelve(p, best_width);
    if (best.pages > 1)
        return best;
    for (uint32_t width = p->page_side / 2; width >= widest; width /= 2) {
        extent narrower = shelve(p, width);
        if (is_smaller(narrower, best)) {
            best = narrower;
            best_width = width;
        }
    }
    return shelve(p, best_width);
}

bool detail_pack(kiln_detail *atlas, kiln_detail_part *parts, uint32_t page, kiln_error *err) {
    arena scratch = {0};
    uint32_t count = atlas->part_count, widest = DETAIL_CELL;
    packer p = {count, page, ARENA_NEW(&scratch, kiln_detail_part *, count, err),
                ARENA_NEW(&scratch, shelf, count, err), ARENA_NEW(&scratch, uint32_t, count, err)};
    bool ok = p.queue && p.shelves && p.page_bottoms;
    for (uint32_t i = 0; ok && i < count; i++) {
        p.queue[i] = &parts[i];
        widest = MAX(widest, parts[i].crop.width);
        p.page_side = MAX(p.page_side, power_of_two_above(MAX(parts[i].crop.width, parts[i].crop.height)));
    }
    if (ok) {
        qsort(p.queue, count, sizeof *p.queue, tallest_first);
        extent used = shelve_tightly(&p, widest);
        atlas->width = used.width;
        atlas->height = used.height;
        atlas->page_count = used.pages;
        atlas->level_count = DETAIL_LEVELS;
        atlas->parts = parts;
        for (uint32_t i = 0; i < count; i++)
            detail_set_transform(atlas, &parts[i]);
    }
    arena_release(&scratch);
    return ok;
}

void detail_set_transform(const kiln_detail *atlas, kiln_detail_part *part) {
    const uint32_t sides[2] = {atlas->width, atlas->height}, corner[2] = {part->crop.x, part->crop.y};
    for (int i = 0; i < 2; i++) {
        part->scale[i] = (float)part->size / (float)sides[i];
        part->offset[i] = ((float)part->at[i] - (float)corner[i]) / (float)sides[i];
    }
}
