#include "export/engines/godot/probes/polytope.h"

#include "export/engines/adaptive/cubes.h"

bool planes_coincide(plane3 a, plane3 b, bounds box, float gap) {
    b = v3_dot(a.normal, b.normal) < 0 ? plane_flipped(b) : b;
    vec3 middle = bounds_middle(box);
    float tilt = v3_dot(v3_abs(v3_sub(a.normal, b.normal)), bounds_size(box)) / 2;
    return fabsf(height_over(a, middle) - height_over(b, middle)) + tilt <= gap;
}

void polytope_from_box(bounds box, polytope *solid) {
    solid->count = 8, solid->face_count = 6;
    for (uint32_t i = 0; i < 8; i++) {
        solid->vertices[i] = box_corner(box, i);
        solid->faces[i] = i | (i ^ 7) << 3;
    }
}

static void add_vertex(polytope *solid, vec3 at, uint32_t faces) {
    if (solid->count == POLYTOPE_MOST_VERTICES) /* only rounding could make so many */
        return;
    solid->vertices[solid->count] = at;
    solid->faces[solid->count++] = faces;
}

static bool is_edge(const polytope *solid, uint32_t from, uint32_t to) {
    uint32_t shared = solid->faces[from] & solid->faces[to];
    return shared & (shared - 1);
}

void polytope_clip(const polytope *solid, plane3 cut, polytope *kept) {
    kept->count = 0, kept->face_count = solid->face_count + 1;
    float heights[POLYTOPE_MOST_VERTICES];
    for (uint32_t i = 0; i < solid->count; i++)
        heights[i] = height_over(cut, solid->vertices[i]);
    for (uint32_t i = 0; i < solid->count; i++) {
        if (heights[i] <= 0)
            continue;
        add_vertex(kept, solid->vertices[i], solid->faces[i]);
        for (uint32_t k = 0; k < solid->count; k++) {
            if (heights[k] <= 0 && is_edge(solid, i, k))
                add_vertex(kept, v3_mix(solid->vertices[i], solid->vertices[k], heights[i] / (heights[i] - heights[k])),
                           (solid->faces[i] & solid->faces[k]) | 1u << solid->face_count);
        }
    }
}

vec3 polytope_middle(const polytope *solid) {
    vec3 mean = {0};
    for (uint32_t i = 0; i < solid->count; i++)
        mean = v3_mix(mean, solid->vertices[i], 1 / (float)(i + 1));
    return mean;
}

uint32_t polytope_outline(const polytope *solid, vec3 *points, uint32_t room) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < solid->count; i++)
        for (uint32_t k = 0; k <= i && count < room; k++)
            if (is_edge(solid, i, k)) /* a vertex counts as one with itself */
                points[count++] = v3_mix(solid->vertices[i], solid->vertices[k], 0.5f);
    for (uint32_t face = 0; face < solid->face_count && count < room; face++) {
        vec3 sum = {0};
        float corners = 0;
        for (uint32_t i = 0; i < solid->count; i++)
            if (solid->faces[i] >> face & 1)
                sum = v3_add(sum, solid->vertices[i]), corners++;
        if (corners)
            points[count++] = v3_scale(sum, 1 / corners);
    }
    return count;
}

bool polytope_straddles(const polytope *solid, plane3 cut, float margin) {
    bool over = false, under = false;
    for (uint32_t i = 0; i < solid->count; i++) {
        over |= height_over(cut, solid->vertices[i]) > margin;
        under |= height_over(cut, solid->vertices[i]) < -margin;
    }
    return over && under;
}
