#include "artifact/open_cells.h"

#include "artifact/distance_map.h"

enum { MAP_SAMPLES = 6 * MAP_SIDE * MAP_SIDE };

/* The bounds of the directions in which a lookup gives a sample any weight. Their largest component is 1. */
typedef struct beam {
    vec3 low, high;
} beam;

static beam beam_of(uint32_t sample) {
    uint32_t face = sample / (MAP_SIDE * MAP_SIDE), row = sample / MAP_SIDE % MAP_SIDE, column = sample % MAP_SIDE;
    vec3 a = distance_map_direction(face, MAX(column, 1) - 1, MAX(row, 1) - 1);
    vec3 b = distance_map_direction(face, MIN(column + 1, MAP_CELLS), MIN(row + 1, MAP_CELLS));
    return (beam){v3_min(a, b), v3_max(a, b)};
}

/* Of `below` and `above`, the cells on the probe's two sides, those that a beam is still in beyond `depth`. */
static uint32_t cells_reached(float low, float high, float depth, float offset, uint32_t below, uint32_t above) {
    float from = low > 0 ? low * depth : -INFINITY, to = high < 0 ? high * depth : INFINITY;
    from += offset - OPEN_CELL_MARGIN, to += offset + OPEN_CELL_MARGIN;
    return (from <= 0 && to >= -1 ? below : 0) | (from <= 1 && to >= 0 ? above : 0);
}

static uint8_t open_cells_of(const float offset[3], const kiln_surface_plane *planes, const beam *beams) {
    uint32_t blocked = 0;
    for (uint32_t i = 0; i < MAP_SAMPLES && blocked != UINT8_MAX; i++) {
        vec3 normal = v3(planes[i].normal[0], planes[i].normal[1], planes[i].normal[2]);
        beam b = beams[i];
        float slope = v3_sum(v3_max(v3_mul(normal, b.low), v3_mul(normal, b.high)));
        if (slope <= 0)
            continue;
        float depth = (float)planes[i].distance * (PLANE_NORMAL_UNIT / PLANE_DISTANCE_UNIT) / slope;
        blocked |= cells_reached(b.low.x, b.high.x, depth, offset[0], 0xaa, 0x55) &
                   cells_reached(b.low.y, b.high.y, depth, offset[1], 0xcc, 0x33) &
                   cells_reached(b.low.z, b.high.z, depth, offset[2], 0xf0, 0x0f);
    }
    return (uint8_t)~blocked;
}

static bool stands_alike(const kiln_probe *a, const kiln_probe *b) {
    return a->distance_map == b->distance_map && a->offset[0] == b->offset[0] && a->offset[1] == b->offset[1] &&
           a->offset[2] == b->offset[2];
}

void mark_open_cells(kiln_probe *probes, uint32_t count, const kiln_distance_map *maps) {
    beam beams[MAP_SAMPLES];
    for (uint32_t i = 0; i < MAP_SAMPLES; i++)
        beams[i] = beam_of(i);
    for (kiln_probe *p = probes, *last = NULL; p < probes + count; p++) {
        p->open_cells = UINT8_MAX;
        if (!p->enabled)
            continue;
        p->open_cells = last && stands_alike(p, last)
                            ? last->open_cells
                            : open_cells_of(p->offset, (const kiln_surface_plane *)&maps[p->distance_map], beams);
        last = p;
    }
}
