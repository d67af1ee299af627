#include "image/raster.h"

#include "base/arena.h"

/* Corners snap to this many steps a texel, which makes every edge test exact in 64 bits. */
enum { SUBTEXELS = 4096, INTERIOR_MARGIN = SUBTEXELS / 256 };

typedef struct snapped {
    int64_t x, y;
} snapped;

/* at_origin + x * per_column + y * per_row is positive for the centre of a texel (x, y) on the inner side. */
typedef struct edge {
    int64_t at_origin, per_column, per_row;
    int64_t least;    /* 0 when a centre on the edge belongs to this triangle, else 1 */
    int64_t interior; /* the value at INTERIOR_MARGIN from the edge, or a little more */
} edge;

static int64_t floor_divide(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }

static edge edge_between(snapped from, snapped to) {
    int64_t dx = to.x - from.x, dy = to.y - from.y;
    return (edge){.at_origin = dx * (SUBTEXELS / 2 - from.y) - dy * (SUBTEXELS / 2 - from.x),
                  .per_column = -dy * SUBTEXELS,
                  .per_row = dx * SUBTEXELS,
                  .least = dy < 0 || (dy == 0 && dx > 0) ? 0 : 1,
                  .interior = (MAX(dx, -dx) + MAX(dy, -dy)) * INTERIOR_MARGIN};
}

static void draw_row(const edge edges[3], double per_area, int64_t y, texel_box box, raster_visitor *visit,
                     void *context) {
    int64_t first = box.x, last = (int64_t)box.x + box.width - 1, at_row[3];
    for (int i = 0; i < 3; i++) {
        at_row[i] = edges[i].at_origin + y * edges[i].per_row;
        int64_t slack = at_row[i] - edges[i].least;
        if (edges[i].per_column > 0)
            first = MAX(first, -floor_divide(slack, edges[i].per_column));
        else if (edges[i].per_column < 0)
            last = MIN(last, floor_divide(slack, -edges[i].per_column));
        else if (slack < 0)
            return;
    }
    for (int64_t x = first; x <= last; x++) {
        raster_texel texel = {.x = (uint32_t)x, .y = (uint32_t)y, .interior = true};
        for (int i = 0; i < 3; i++) {
            int64_t value = at_row[i] + x * edges[i].per_column;
            texel.weights[i] = (float)((double)value * per_area);
            texel.interior &= value > edges[i].interior;
        }
        visit(context, &texel);
    }
}

bool raster_triangle(const vec2 corners[3], texel_box box, raster_visitor *visit, void *context) {
    snapped p[3];
    for (int i = 0; i < 3; i++) {
        if (!(fabsf(corners[i].x) <= RASTER_REACH && fabsf(corners[i].y) <= RASTER_REACH))
            return false;
        p[i] = (snapped){llrintf(corners[i].x * SUBTEXELS), llrintf(corners[i].y * SUBTEXELS)};
    }
    int64_t area = (p[1].x - p[0].x) * (p[2].y - p[0].y) - (p[1].y - p[0].y) * (p[2].x - p[0].x);
    if (area == 0)
        return true;
    edge edges[3]; /* each opposite the corner that it weighs */
    for (int i = 0; i < 3; i++) {
        snapped next = p[(i + 1) % 3], previous = p[(i + 2) % 3];
        edges[i] = area > 0 ? edge_between(next, previous) : edge_between(previous, next);
    }
    int64_t top = floor_divide(MIN(p[0].y, MIN(p[1].y, p[2].y)) + SUBTEXELS / 2 - 1, SUBTEXELS);
    int64_t bottom = floor_divide(MAX(p[0].y, MAX(p[1].y, p[2].y)) - SUBTEXELS / 2, SUBTEXELS);
    for (int64_t y = MAX(top, (int64_t)box.y); y <= MIN(bottom, (int64_t)box.y + box.height - 1); y++)
        draw_row(edges, 1 / fabs((double)area), y, box, visit, context);
    return true;
}

enum { QUEUED = RASTER_PADDED + 1 };
static const uint32_t NO_TEXEL = UINT32_MAX;

/* Left, right, up, down; the texel itself stands in for a neighbour outside the image. */
static void find_neighbours(const raster_image *image, uint32_t x, uint32_t y, uint32_t neighbours[4]) {
    uint32_t at = y * image->width + x;
    neighbours[0] = x > 0 ? at - 1 : at;
    neighbours[1] = x + 1 < image->width ? at + 1 : at;
    neighbours[2] = y > 0 ? at - image->width : at;
    neighbours[3] = y + 1 < image->height ? at + image->width : at;
}

/* Returns the queue's new length. */
static size_t queue_empty_neighbours(const raster_image *image, uint32_t x, uint32_t y, uint32_t *queue, size_t count) {
    uint32_t neighbours[4];
    find_neighbours(image, x, y, neighbours);
    for (int i = 0; i < 4; i++)
        if (image->coverage[neighbours[i]] == RASTER_EMPTY) {
            image->coverage[neighbours[i]] = QUEUED;
            queue[count++] = neighbours[i];
        }
    return count;
}

static uint32_t filled_neighbour(const raster_image *image, uint32_t x, uint32_t y) {
    uint32_t neighbours[4];
    find_neighbours(image, x, y, neighbours);
    for (int i = 0; i < 4; i++)
        if (image->coverage[neighbours[i]] == RASTER_COVERED || image->coverage[neighbours[i]] == RASTER_PADDED)
            return neighbours[i];
    return NO_TEXEL;
}

static void copy_from_neighbour(const raster_image *image, uint32_t at) {
    uint8_t *texels = image->texels;
    size_t from = filled_neighbour(image, at % image->width, at / image->width);
    memcpy(texels + at * image->texel_bytes, texels + from * image->texel_bytes, image->texel_bytes);
}

bool raster_pad(const raster_image *image, uint32_t steps, kiln_error *err) {
    if (!steps)
        return true;
    arena scratch = {0};
    uint32_t *queue = ARENA_NEW(&scratch, uint32_t, (size_t)image->width * image->height, err);
    if (!queue)
        return false;
    size_t start = 0, count = 0;
    for (uint32_t y = 0; y < image->height; y++) {
        uint8_t *row = image->coverage + (size_t)y * image->width, *end = row + image->width;
        for (uint8_t *at = row; (at = memchr(at, RASTER_EMPTY, (size_t)(end - at))); at++)
            if (filled_neighbour(image, (uint32_t)(at - row), y) != NO_TEXEL)
                *at = QUEUED, queue[count++] = (uint32_t)(at - image->coverage);
    }
    while (start < count) {
        size_t end = count;
        bool goes_on = --steps > 0;
        for (size_t i = start; i < end; i++)
            copy_from_neighbour(image, queue[i]);
        for (; start < end; start++) {
            image->coverage[queue[start]] = RASTER_PADDED;
            if (goes_on)
                count = queue_empty_neighbours(image, queue[start] % image->width, queue[start] / image->width, queue,
                                               count);
        }
    }
    arena_release(&scratch);
    return true;
}
