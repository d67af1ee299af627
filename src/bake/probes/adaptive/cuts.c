#include "bake/probes/adaptive/cuts.h"

/* Areas. Each is the greater of its two. */
static const float LARGE_IN_SIDES = 0.06f, LARGE_IN_UNITS = 0.04f, FLAT_IN_SIDES = 0.08f, FLAT_IN_UNITS = 0.03f;
static const float LEAST_CURVED = 0.4f;
/* How far a curved wall may stray from its plane: the lesser of the first two, but on land, in sides, the third. */
static const float CURVE_IN_SIDES = 0.22f, CURVE_IN_UNITS = 0.07f, LAND_CURVE = 0.03f, CURVE_COSINE = 0.5f;
static const float FLAT_SHARE = 0.45f; /* a wall with that much of it on one plane is flat, and the rest is trim */
enum { MARKS_OF_SMALL = 64, CANDIDATES = 8, FEW_REGIONS = 10 };

void walls_start(wall_finder *w, const octree *tree, const voxel *v) {
    float side = side_in_units(tree, v);
    w->is_land = side > LARGEST_BUILT_VOXEL;
    w->step = v->content_count > MARKS_OF_SMALL ? v->area / MARKS_OF_SMALL : 0;
    w->due = w->step / 2;
    w->large = maxf(LARGE_IN_SIDES, LARGE_IN_UNITS / squared(side));
    w->least_flat = maxf(FLAT_IN_SIDES, FLAT_IN_UNITS / squared(side));
    w->least_curved = maxf(LEAST_CURVED, w->least_flat);
    w->flat_depth = maxf(0.25f * tree->shape.lift / voxel_side(tree, v), 1e-4f);
    w->curve_depth = maxf(minf(CURVE_IN_SIDES, CURVE_IN_UNITS / side), w->is_land ? LAND_CURVE : 2 * w->flat_depth);
    w->count = 0;
}

static void set_mark(mark *m, const convex *outline, vec3 normal, float weight, bool is_large) {
    m->normal = normal, m->weight = weight, m->is_large = is_large, m->outline.count = outline->count;
    memcpy(m->outline.corners, outline->corners, outline->count * sizeof *outline->corners);
}

void walls_add(wall_finder *w, const facet *f) {
    bool is_large = f->whole_area >= w->large;
    float weight = f->area + 1e-12f;
    if (!is_large && w->step > 0) {
        weight = w->step * (floorf((f->area - w->due) / w->step) + 1);
        w->due += weight - f->area;
    }
    mark *place = &w->marks[w->count];
    if (weight > 0 && w->count == MOST_MARKS) /* it takes the place of the lightest, if any is lighter */
        for (mark *m = w->marks; m < w->marks + w->count; m++)
            place = m->weight < (place == &w->marks[w->count] ? weight : place->weight) ? m : place;
    if (weight > 0)
        set_mark(place, &f->outline, f->normal, weight, is_large);
    w->count += weight > 0 && w->count < MOST_MARKS;
}

typedef struct wall {
    vec3 normal;
    float distance, depth; /* marks within the second belong to it */
} wall;

static bool lies_on(const mark *m, const wall *w) {
    bool lies = fabsf(v3_dot(m->normal, w->normal)) > CURVE_COSINE;
    for (uint32_t i = 0; lies && i < m->outline.count; i++)
        lies = fabsf(v3_dot(m->outline.corners[i], w->normal) - w->distance) <= w->depth;
    return lies;
}

/* The plane through the middle of a curved wall. */
static wall level_out(wall around, float least_depth, const mark *marks, uint32_t count) {
    vec3 normal = {0};
    for (const mark *m = marks; m < marks + count; m++)
        if (lies_on(m, &around))
            normal = v3_madd(normal, m->normal, copysignf(m->weight, v3_dot(m->normal, around.normal)));
    normal = v3_unit(normal);
    float low = INFINITY, high = -INFINITY;
    for (const mark *m = marks; m < marks + count; m++)
        for (uint32_t i = lies_on(m, &around) ? 0 : m->outline.count; i < m->outline.count; i++)
            low = minf(v3_dot(m->outline.corners[i], normal), low),
            high = maxf(v3_dot(m->outline.corners[i], normal), high);
    return (wall){normal, (low + high) / 2, 0.6f * (high - low) + 2 * least_depth};
}

/* How good a wall a mark's plane is, or 0. */
static float try_wall(const wall_finder *finder, const mark *marks, uint32_t count, const mark *own, wall *found) {
    float distance = v3_dot(own->normal, convex_middle(&own->outline)), on_plane = 0, near_plane = 0;
    wall flat = {own->normal, distance, finder->flat_depth}, curved = {own->normal, distance, finder->curve_depth};
    bool has_large = false;
    for (const mark *m = marks; m < marks + count; m++)
        if (lies_on(m, &curved)) {
            bool is_flat = lies_on(m, &flat);
            near_plane += m->weight, on_plane += is_flat ? m->weight : 0, has_large |= is_flat && m->is_large;
        }
    bool is_curved = FLAT_SHARE * near_plane > on_plane && near_plane >= finder->least_curved;
    *found = is_curved ? curved : flat;
    return is_curved ? FLAT_SHARE * near_plane : has_large || on_plane >= finder->least_flat ? on_plane : 0;
}

/* Candidates are picked by weight, so that a wide wall is sure to be among them. */
static bool choose_wall(const wall_finder *finder, const mark *marks, uint32_t count, wall *chosen) {
    float total = 0, best = 0;
    for (uint32_t i = 0; i < count; i++)
        total += marks[i].weight;
    float step = total / CANDIDATES, due = step / 2;
    for (const mark *m = marks; m < marks + count; m++) {
        bool is_due = (due -= m->weight) <= 0;
        due += is_due ? step * (floorf(-due / step) + 1) : 0;
        wall candidate = {0};
        float merit = is_due || (m->is_large && best == 0) ? try_wall(finder, marks, count, m, &candidate) : 0;
        if (merit > best)
            best = merit, *chosen = candidate;
    }
    if (best > 0 && chosen->depth > finder->flat_depth)
        *chosen = level_out(*chosen, finder->flat_depth, marks, count);
    return best > 0;
}

static kiln_probe_cut cut_along(wall w) {
    vec3 normal = v3_scale(w.normal, (w.normal.z < 0 ? -CUT_UNIT : CUT_UNIT) / v3_sum(v3_abs(w.normal)));
    kiln_probe_cut cut = {(int16_t)normal.x, (int16_t)normal.y};
    cut.distance = (int16_t)lrintf(clampf(w.distance * v3_dot(cut_normal(&cut), w.normal), -CUT_UNIT, CUT_UNIT));
    cut.slack = (uint16_t)ceilf(UINT16_MAX * minf(w.depth + 1.5e-4f, 1)); /* and what these integers are out by */
    return cut;
}

/* Under all of a rolling ground, so that whatever stands on that is above it, whichever way it faces. */
static wall sunk(wall w, float flat_depth) {
    return (wall){w.normal, w.distance - copysignf(w.depth - flat_depth, w.normal.y), flat_depth};
}

/* Copies what the marks have on one side of a cut to `to`, and returns how many that makes. */
static uint32_t take_side(wall_finder *finder, const mark *marks, uint32_t count, const kiln_probe_cut *cut,
                          bool in_front, mark *to) {
    mark *next = to;
    for (const mark *m = marks; m < marks + count; m++) {
        if (next == finder->marks + MARK_POOL) {
            finder->is_complete = false;
            break;
        }
        set_mark(next, &m->outline, m->normal, m->weight, m->is_large);
        if (!convex_clip_to_side(&next->outline, cut, in_front))
            continue;
        if (memcmp(next->outline.corners, m->outline.corners, m->outline.count * sizeof(vec3)) != 0)
            next->weight =
                m->weight * minf(convex_area(&next->outline) / (convex_area(&m->outline) + 1e-20f), 1) + 1e-12f;
        next++;
    }
    return (uint32_t)(next - to);
}

/* Makes at most `regions` regions. The pool is free after these marks. */
static uint32_t divide(wall_finder *finder, mark *marks, uint32_t count, uint32_t regions) {
    wall chosen;
    if (regions < 2 || !count || !choose_wall(finder, marks, count, &chosen)) {
        finder->is_complete &= !count;
        return link_to(KILN_LINK_ZONE, finder->region_count++);
    }
    finder->is_flat &= chosen.depth == finder->flat_depth;
    uint32_t place = finder->cut_count++, before = finder->region_count;
    kiln_probe_cut *cut = &finder->cuts[place];
    *cut = cut_along(chosen);
    kiln_probe_cut stored =
        finder->is_land && fabsf(chosen.normal.y) > 0.7f ? cut_along(sunk(chosen, finder->flat_depth)) : *cut;
    mark *in_front = marks + count;
    uint32_t front_count = take_side(finder, marks, count, cut, true, in_front);
    uint32_t behind_count = take_side(finder, marks, count, cut, false, in_front + front_count);
    /* Each side gets regions by its marks, and the second also those that the first leaves. */
    uint32_t all = MAX(behind_count + front_count, 1), share = 1 + ((regions - 2) * behind_count + all / 2) / all;
    if (regions >= 4)
        share = MIN(MAX(share, 1u + (behind_count > 0)), regions - 1 - (front_count > 0));
    cut->behind = divide(finder, in_front + front_count, behind_count, share);
    cut->in_front = divide(finder, in_front, front_count, regions - (finder->region_count - before));
    cut->distance = stored.distance, cut->slack = stored.slack;
    return link_to(KILN_LINK_CUT, place);
}

static void divide_all(wall_finder *w, uint32_t regions) {
    w->cut_count = w->region_count = 0;
    w->is_complete = w->is_flat = true;
    w->link = divide(w, w->marks, w->count, regions);
}

/* Cuts along clutter would only part it into shards. But where a few planes account for everything, each counts however
 * small: a wall may cross only the corner of a voxel, and be made of small triangles. */
void walls_finish(wall_finder *w) {
    float least_flat = w->least_flat, least_curved = w->least_curved;
    w->least_flat = w->least_curved = 0;
    divide_all(w, FEW_REGIONS);
    w->least_flat = least_flat, w->least_curved = least_curved;
    if (!w->is_complete)
        divide_all(w, MOST_ZONES);
}
