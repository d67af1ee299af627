#include "artifact/open_blocks.h"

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

/* The layers of blocks across one axis that a beam is still in beyond `depth`. Each is `stride` bits on from the last.
 */
static inline uint64_t layers_reached(float low, float high, float depth, float offset, uint64_t first_layer,
                                      int stride) {
    float from = low > 0 ? low * depth : -INFINITY, to = high < 0 ? high * depth : INFINITY;
    from += offset - OPEN_BLOCK_MARGIN, to += offset + OPEN_BLOCK_MARGIN;
    uint64_t reached = 0;
    for (int layer = 0; layer < 4; layer++) {
        float start = 0.5f * (float)layer - 1;
        reached |= (uint64_t)((from <= start + 0.5f) & (to >= start)) << stride * layer;
    }
    return reached * first_layer;
}

static uint64_t open_blocks_of(const float offset[3], const kiln_surface_plane *planes, const beam *beams) {
    uint64_t blocked = 0;
    for (uint32_t i = 0; i < MAP_SAMPLES; i++) {
        vec3 normal = v3(planes[i].normal[0], planes[i].normal[1], planes[i].normal[2]);
        beam b = beams[i];
        float slope = v3_sum(v3_max(v3_mul(normal, b.low), v3_mul(normal, b.high)));
        if (slope <= 0)
            continue;
        float depth = (float)planes[i].distance * (PLANE_NORMAL_UNIT / PLANE_DISTANCE_UNIT) / slope;
        blocked |= layers_reached(b.low.x, b.high.x, depth, offset[0], 0x1111111111111111u, 1) &
                   layers_reached(b.low.y, b.high.y, depth, offset[1], 0x000f000f000f000fu, 4) &
                   layers_reached(b.low.z, b.high.z, depth, offset[2], 0xffffu, 16);
    }
    return ~blocked;
}

static bool stands_alike(const kiln_probe *a, const kiln_probe *b) {
    return a->distance_map == b->distance_map && a->offset[0] == b->offset[0] && a->offset[1] == b->offset[1] &&
           a->offset[2] == b->offset[2];
}

void mark_open_blocks(kiln_probe *probes, uint32_t count, const kiln_distance_map *maps) {
    beam beams[MAP_SAMPLES];
    for (uint32_t i = 0; i < MAP_SAMPLES; i++)
        beams[i] = beam_of(i);
    for (kiln_probe *p = probes, *last = NULL; p < probes + count; p++) {
        p->open_blocks = UINT64_MAX;
        if (!p->enabled)
            continue;
        p->open_blocks = last && stands_alike(p, last)
                             ? last->open_blocks
                             : open_blocks_of(p->offset, (const kiln_surface_plane *)&maps[p->distance_map], beams);
        last = p;
    }
}
