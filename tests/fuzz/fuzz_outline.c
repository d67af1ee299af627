/* libFuzzer target: pairs of bytes as the corners of one closed outline, which is filled. At points on a grid, there
 * must be one triangle where it winds around the point, and none elsewhere. */
#include "scene/scene_file/outline.h"

#include <stdlib.h>

enum { MOST_CORNERS = 48, GRID = 16, STEPS = 4 };

static bool winds_around(const outline_edge *edges, uint32_t count, double x, double y) {
    int winding = 0;
    for (const outline_edge *e = edges; e < edges + count; e++)
        if ((e->from.y < y) != (e->to.y < y) &&
            x < e->from.x + (e->to.x - e->from.x) * (y - e->from.y) / (e->to.y - e->from.y))
            winding += e->to.y > e->from.y ? 1 : -1;
    return winding != 0;
}

static uint32_t triangles_over(const mesh *ink, double x, double y) {
    uint32_t count = 0;
    for (size_t i = 0; i < ink->triangle_count; i++) {
        bool inside = true;
        for (size_t side = 0; side < 3; side++) {
            vec3 a = ink->positions[ink->indices[3 * i + side]],
                 b = ink->positions[ink->indices[3 * i + (side + 1) % 3]];
            inside = inside && ((double)b.x - a.x) * (y - a.y) > ((double)b.y - a.y) * (x - a.x);
        }
        count += inside;
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t count = (uint32_t)MIN(size / 2, MOST_CORNERS), wrong = 0;
    outline_edge edges[MOST_CORNERS];
    for (size_t i = 0; i < count; i++)
        edges[i].from = edges[(i + count - 1) % count].to = v2(data[2 * i] % GRID, data[2 * i + 1] % GRID);
    arena memory = {0};
    mesh ink;
    if (!outline_fill(edges, count, &memory, &ink, NULL))
        abort();
    for (int row = 0; row < GRID * STEPS; row += 3)
        for (int column = 0; column < GRID * STEPS; column += 3) {
            double x = (column + 0.318310) / STEPS, y = (row + 0.577216) / STEPS;
            wrong += triangles_over(&ink, x, y) != winds_around(edges, count, x, y);
        }
    if (wrong > 1) /* one point may lie within rounding of an edge */
        abort();
    arena_release(&memory);
    return 0;
}
