#include "device/triangle_box.h"

#include <simde/x86/sse2.h>

/* x, y, z and a 0. A build spends much of its time here, so these are vectors. */
typedef simde__m128 point;

static inline point point_at(const void *xyz) {
    return simde_mm_and_ps(simde_mm_loadu_ps(xyz), simde_mm_castsi128_ps(simde_mm_set_epi32(0, -1, -1, -1)));
}
static inline point point_size(point p) { return simde_mm_andnot_ps(simde_mm_set1_ps(-0.0f), p); }
static inline point point_min(point a, point b) { return simde_mm_min_ps(a, b); }
static inline point point_max(point a, point b) { return simde_mm_max_ps(a, b); }

static inline void write_bounds(struct RTCBounds *bounds, point least, point greatest) {
    memcpy(bounds, (point[]){least, greatest}, sizeof *bounds);
}

static inline const k_vertex *vertex_of(const k_scene *scene, uint32_t triangle, uint32_t corner) {
    return &scene->vertices[scene->triangles[triangle].corner[corner]];
}

static inline float margin_of(point a, point b, point c) {
    point size = point_max(point_size(b - a), point_size(c - a));
    return 0x1p-22f * maxf(size[0], maxf(size[1], size[2]));
}

bvh_box triangle_box(const k_scene *scene, uint32_t triangle) {
    point a = point_at(vertex_of(scene, triangle, 0)), b = point_at(vertex_of(scene, triangle, 1)),
          c = point_at(vertex_of(scene, triangle, 2));
    point least = point_min(a, point_min(b, c)) - margin_of(a, b, c),
          greatest = point_max(a, point_max(b, c)) + margin_of(a, b, c);
    return (bvh_box){{least[0], least[1], least[2]}, {greatest[0], greatest[1], greatest[2]}};
}

static inline void cut_box(point least, point greatest, unsigned axis, float plane, struct RTCBounds *low,
                           struct RTCBounds *high) {
    static const point ELSEWHERE[] = {{0, INFINITY, INFINITY}, {INFINITY, 0, INFINITY}, {INFINITY, INFINITY, 0}};
    write_bounds(low, least, point_min(greatest, plane + ELSEWHERE[axis]));
    write_bounds(high, point_max(least, plane - ELSEWHERE[axis]), greatest);
}

void cut_triangle(const struct RTCBuildPrimitive *item, unsigned axis, float plane, struct RTCBounds *low,
                  struct RTCBounds *high, void *cutter) {
    const triangle_cutter *how = cutter;
    point least = point_at(item), greatest = point_at((const float *)item + 4);
    float heights[3];
    uint32_t above = 0;
    bool large = simde_mm_movemask_ps(simde_mm_cmpgt_ps(greatest - least, simde_mm_set1_ps(how->small)));
    for (uint32_t i = 0; large && i < 3; i++) {
        heights[i] = ((const float *)vertex_of(how->scene, item->primID, i))[axis] - plane;
        above |= (uint32_t)(heights[i] > 0) << i;
    }
    if (above == 0 || above == 7) {
        cut_box(least, greatest, axis, plane, low, high);
        return;
    }
    /* One corner is alone on its side of the plane, and the cuts are on its two edges. */
    static const uint8_t ALONE_FIRST[][3] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}, {2, 0, 1}, {1, 2, 0}, {0, 1, 2}};
    const uint8_t *order = ALONE_FIRST[above - 1];
    point a = point_at(vertex_of(how->scene, item->primID, order[0])),
          b = point_at(vertex_of(how->scene, item->primID, order[1])),
          c = point_at(vertex_of(how->scene, item->primID, order[2]));
    float height = heights[order[0]];
    point on_ab = a + (b - a) * (height / (height - heights[order[1]])),
          on_ac = a + (c - a) * (height / (height - heights[order[2]]));
    point margin = 2 * margin_of(a, b, c) + 0x1p-22f * point_size(a);
    point cut_least = point_min(on_ab, on_ac), cut_greatest = point_max(on_ab, on_ac);
    write_bounds(height > 0 ? high : low, point_max(point_min(cut_least, a) - margin, least),
                 point_min(point_max(cut_greatest, a) + margin, greatest));
    write_bounds(height > 0 ? low : high, point_max(point_min(cut_least, point_min(b, c)) - margin, least),
                 point_min(point_max(cut_greatest, point_max(b, c)) + margin, greatest));
}
