#include "bake/lightmap/site.h"

#include "bake/lightmap/sides.h"
#include "texel/bilinear.h"
#include "unwrap/plane.h"

/* A texel on a chart's edge stands for the middle of the part of a square, this far to each side, that is on the
 * chart. Exactly on the edge it would be in the plane of whatever wall meets the chart there. */
static const float EDGE_REACH = 0.1f;
static const float ROUNDING = 4e-6f;

float clearance_of(const placed_triangle *t) {
    vec3 farthest = v3_add(v3_abs(t->corner), v3_max(v3_abs(t->edges[0]), v3_abs(t->edges[1])));
    return ROUNDING * v3_largest(farthest);
}

void texel_steps(const placed_triangle *t, const vec2 corners[3], vec3 *du, vec3 *dv) {
    vec2 a = v2_sub(corners[1], corners[0]), b = v2_sub(corners[2], corners[0]);
    float scale = (float)(0.5 / signed_area(corners[0], corners[1], corners[2]));
    *du = v3_madd(v3_scale(t->edges[0], b.y * scale), t->edges[1], -a.y * scale);
    *dv = v3_madd(v3_scale(t->edges[0], -b.x * scale), t->edges[1], a.x * scale);
}

static bool is_deep_inside(const layout *l, const claim *claims, uint32_t texel) {
    uint32_t size = l->plan.size, x = texel % size, y = texel / size % size;
    if (x == 0 || y == 0 || x + 1 == size || y + 1 == size)
        return false;
    for (uint32_t i = 0; i < 9; i++) {
        const claim *near = &claims[texel - size - 1 + i / 3 * size + i % 3];
        if (near->distance > 0 || near->part != claims[texel].part)
            return false;
    }
    return true;
}

/* Keeps the part of a convex polygon where dot(axis, p) is at most EDGE_REACH. It gains one corner at most. */
static uint32_t clip_polygon(vec2 polygon[8], uint32_t count, vec2 axis) {
    vec2 kept[8];
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count && kept_count < 7; i++) {
        vec2 a = polygon[i], b = polygon[(i + 1) % count];
        float over_a = v2_dot(axis, a) - EDGE_REACH, over_b = v2_dot(axis, b) - EDGE_REACH;
        if (over_a <= 0)
            kept[kept_count++] = a;
        if ((over_a <= 0) != (over_b <= 0))
            kept[kept_count++] = v2_mix(a, b, over_a / (over_a - over_b));
    }
    memcpy(polygon, kept, kept_count * sizeof *kept);
    return kept_count;
}

/* From a point of a triangle, which is at the origin, to the middle of what surrounds it. */
static vec2 step_inward(const vec2 corners[3]) {
    static const vec2 SIDES[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    vec2 polygon[8] = {corners[0], corners[1], corners[2]}, sum = v2(0, 0);
    uint32_t count = 3;
    for (size_t i = 0; i < COUNT_OF(SIDES); i++)
        count = clip_polygon(polygon, count, SIDES[i]);
    double total = 0;
    for (uint32_t i = 2; i < count; i++) {
        double area = fabs(signed_area(polygon[0], polygon[i - 1], polygon[i]));
        total += area;
        if (area > 0)
            sum = v2_mix(sum, v2_scale(v2_add(polygon[0], v2_add(polygon[i - 1], polygon[i])), 1.0f / 3),
                         (float)(area / total));
    }
    return sum;
}

/* The largest patch about the origin that stays in a triangle: a square first, then stretched along each axis. */
static vec2 fit_patch(const vec2 corners[3]) {
    vec2 across[3], patch = v2(1, 1);
    float room[3];
    for (uint32_t k = 0; k < 3; k++) {
        vec2 edge = v2_sub(corners[next_corner(k)], corners[k]);
        across[k] = v2(fabsf(edge.y), fabsf(edge.x));
        room[k] = 1.8f * fabsf(v2_cross(edge, corners[k])); /* a patch reaches half its size, less a margin */
        patch.y = minf(room[k] / (across[k].x + across[k].y), patch.y);
    }
    for (uint32_t k = 0; k < 3; k++)
        if (across[k].x * patch.x + across[k].y * patch.y > room[k] * 1.001f)
            patch.x = maxf((room[k] - across[k].y * patch.y) / across[k].x, patch.y);
    float side = patch.y;
    patch.y = 1;
    for (uint32_t k = 0; k < 3; k++)
        if (across[k].x * patch.x + across[k].y * patch.y > room[k] * 1.001f)
            patch.y = maxf((room[k] - across[k].x * patch.x) / across[k].y, side);
    return patch;
}

static void shift_corners(vec2 corners[3], vec2 origin) {
    for (int k = 0; k < 3; k++)
        corners[k] = v2_sub(corners[k], origin);
}

/* A flat triangle lies under the surface that its normals describe, in the shade of its neighbours. The height that
 * cures this is Hanika's ("Hacking the Shadow Terminator", 2021): up to the corners' tangent planes. */
static void shade_site(const placed_mesh *placed, uint32_t triangle, const placed_triangle *t, const float weights[3],
                       site *s) {
    vec3 offset = v3_madd(v3_scale(t->edges[0], weights[1]), t->edges[1], weights[2]), normal = v3_all(0);
    for (uint32_t k = 0; k < 3; k++) {
        vec3 own = corner_normal(placed, 3 * triangle + k, t->normal);
        float depth = -v3_dot(k ? v3_sub(offset, t->edges[k - 1]) : offset, own);
        normal = v3_madd(normal, own, weights[k]);
        s->bulge += weights[k] * maxf(depth, 0) * v3_dot(own, t->normal);
    }
    s->face = t->normal;
    s->normal = v3_dot(normal, t->normal) > 0 ? v3_unit(normal) : t->normal;
    s->point = v3_madd(v3_add(t->corner, offset), t->normal, clearance_of(t));
}

site site_of(const layout *l, const claim *claims, uint32_t texel, dvec3 origin) {
    const layout_part *part = &l->parts[claims[texel].part];
    uint32_t size = l->plan.size, triangle = claims[texel].triangle;
    uint32_t row = texel / size % size;
    site s = {.texel = v2((float)(texel % size) + 0.5f, (float)row + 0.5f), .patch = v2(1, 1)};
    placed_triangle t = lit_triangle(part, triangle, origin);
    vec2 p[3];
    triangle_texels(l, part, triangle, p);
    texel_steps(&t, p, &s.du, &s.dv);
    double area = signed_area(p[0], p[1], p[2]);
    shift_corners(p, s.texel);
    if (!is_deep_inside(l, claims, texel)) {
        vec2 nearest = nearest_in_triangle(p, v2(0, 0));
        shift_corners(p, nearest);
        vec2 inward = step_inward(p);
        shift_corners(p, inward);
        s.texel = v2_add(s.texel, v2_add(nearest, inward));
        s.patch = fit_patch(p);
    }
    float weights[3] = {0, saturate((float)(signed_area(v2(0, 0), p[2], p[0]) / area))};
    weights[2] = clampf((float)(signed_area(v2(0, 0), p[0], p[1]) / area), 0, 1 - weights[1]);
    weights[0] = 1 - weights[1] - weights[2];
    shade_site(&part->placed, triangle, &t, weights, &s);
    return s;
}

bool lies_on_part(const layout *l, const claim *claims, uint32_t texel, vec2 place) {
    uint32_t size = l->plan.size, surrounding = 0;
    const claim *page = claims + (texel - texel % (size * size));
    if (minf(place.x, place.y) < 0 || maxf(place.x, place.y) > (float)size)
        return false;
    bilinear_taps taps = bilinear_at(place, size, size);
    for (int i = 0; i < 4; i++) {
        const claim *near = &page[taps.texels[i]];
        if (near->part != claims[texel].part)
            return false;
        vec2 p[3];
        triangle_texels(l, &l->parts[near->part], near->triangle, p);
        if (v2_length(v2_sub(nearest_in_triangle(p, place), place)) == 0)
            return true;
        surrounding += near->distance == 0;
    }
    return surrounding == 4;
}
