#include "bake/probes/adaptive/cuts.h"
#include "tune.h"

/* Areas are in sides squared. */
static const float LARGE_TRIANGLE = 0.06f; /* it gets a cut wherever it reaches, if only with a corner */
static const float LEAST_WALL = 0.08f;
#define CURVE_DEPTH T("CD",0.2)
#define CURVE_COSINE T("CC",0.5)
 /* how far a curved wall may stray from one plane */
static const float FLAT_SHARE = 0.3f; /* a wall with that much of it on one plane is flat, and the rest is trim */
static const float INSET = 0.02f;     /* so that a corner which touches another wall stays on its own side */
enum { MARKS_OF_SMALL = 96, CANDIDATES = 10 };

void walls_start(wall_finder *w, const octree *tree, const voxel *v) {
    w->step = maxf(v->area, 1) / MARKS_OF_SMALL;
    w->due = w->step / 2;
    w->exact = maxf(0.25f * tree->shape.lift / voxel_side(tree, v), 1e-4f);
    float unit_area = squared(tree->shape.unit / voxel_side(tree, v));
    w->large = maxf(LARGE_TRIANGLE, T("LT",0.04) * unit_area);
    w->least_flat = maxf(LEAST_WALL, T("LF",0.03) * unit_area);
    w->least_curved = maxf(T("LC",0.4), w->least_flat);
    w->is_exact = true;
    w->count = w->cut_count = w->region_count = 0;
}

static void add_mark(wall_finder *w, mark added) {
    if (w->count < MOST_MARKS) {
        w->marks[w->count++] = added;
        return;
    }
    mark *lightest = w->marks;
    for (mark *m = w->marks; m < w->marks + w->count; m++)
        lightest = m->weight < lightest->weight ? m : lightest;
    if (lightest->weight < added.weight)
        *lightest = added;
}

void walls_add(wall_finder *w, const facet *f) {
    const convex *c = &f->outline;
    if (f->whole_area >= w->large) {
        vec3 middle = convex_middle(c);
        for (uint32_t i = 0; i < c->count; i++)
            add_mark(w, (mark){v3_mix(c->corners[i], middle, INSET), f->normal, f->area / (float)c->count + 1e-9f, true});
        return;
    }
    float passed = floorf((f->area - w->due) / w->step) + 1;
    w->due += passed * w->step - f->area;
    if (passed > 0)
        add_mark(w, (mark){convex_middle(c), f->normal, passed * w->step});
}

typedef struct wall {
    vec3 point, normal;
    float depth; /* within which marks belong to it */
    float slack;
} wall;

static bool lies_on(const mark *m, const wall *w) {
    return fabsf(v3_dot(v3_sub(m->point, w->point), w->normal)) <= w->depth &&
           fabsf(v3_dot(m->normal, w->normal)) > CURVE_COSINE;
}

static float support_of(const wall *w, float bonus, const mark *marks, uint32_t count) {
    float sum = 0;
    bool has_large = false;
    for (const mark *m = marks; m < marks + count; m++)
        if (lies_on(m, w))
            sum += m->weight, has_large |= m->is_large;
    return has_large ? sum + bonus : sum;
}

/* The plane through the middle of a curved wall. */
static wall level_out(wall around, const mark *marks, uint32_t count) {
    vec3 normal = {0};
    for (const mark *m = marks; m < marks + count; m++)
        if (lies_on(m, &around))
            normal = v3_madd(normal, m->normal, copysignf(m->weight, v3_dot(m->normal, around.normal)));
    normal = v3_unit(normal);
    float low = INFINITY, high = -INFINITY;
    for (const mark *m = marks; m < marks + count; m++)
        if (lies_on(m, &around))
            low = minf(v3_dot(m->point, normal), low), high = maxf(v3_dot(m->point, normal), high);
    float depth = 0.6f * (high - low) + 1e-4f;
    return (wall){v3_scale(normal, (low + high) / 2), normal, depth, depth};
}

/* Candidates are picked by weight, so that a large wall is sure to be among them. */
static bool choose_wall(const wall_finder *finder, const mark *marks, uint32_t count, wall *chosen) {
    float total = 0, best = 0;
    for (uint32_t i = 0; i < count; i++)
        total += marks[i].weight;
    bool found = false, tried_large = false;
    float step = total / CANDIDATES, due = step / 2;
    for (const mark *m = marks; m < marks + count; m++) {
        bool is_due = (due -= m->weight) <= 0;
        due += is_due ? step * (floorf(-due / step) + 1) : 0;
        if (!is_due && (tried_large || !m->is_large))
            continue;
        tried_large |= m->is_large;
        wall flat = {m->point, m->normal, finder->exact}, curved = {m->point, m->normal, CURVE_DEPTH};
        float on_plane = support_of(&flat, finder->least_flat, marks, count), near_plane = support_of(&curved, 0, marks, count);
        bool is_curved = FLAT_SHARE * near_plane > on_plane && near_plane >= finder->least_curved;
        float support = is_curved ? FLAT_SHARE * near_plane : on_plane >= finder->least_flat ? on_plane : 0;
        if (support > best)
            best = support, *chosen = is_curved ? curved : flat, found = true;
    }
    if (found && chosen->depth > finder->exact)
        *chosen = level_out(*chosen, marks, count);
    return found;
}

static kiln_probe_cut cut_along(wall w) {
    vec3 normal = v3_scale(w.normal, (w.normal.z < 0 ? -CUT_UNIT : CUT_UNIT) / v3_sum(v3_abs(w.normal)));
    kiln_probe_cut cut = {(int16_t)normal.x, (int16_t)normal.y};
    vec3 nearest = v3_scale(w.normal, v3_dot(w.normal, w.point));
    cut.distance = (int16_t)lrintf(clampf(v3_dot(cut_normal(&cut), nearest), -CUT_UNIT, CUT_UNIT));
    cut.slack = (uint16_t)ceilf(UINT16_MAX * minf(w.slack + 1.5e-4f, 1)); /* and what these integers are out by */
    return cut;
}

/* Makes at most `regions` regions. Reorders the marks. */
static uint32_t divide(wall_finder *finder, mark *marks, uint32_t count, uint32_t regions) {
    wall chosen;
    if (regions < 2 || !count || !choose_wall(finder, marks, count, &chosen)) {
        finder->is_exact &= !count;
        return link_to(KILN_LINK_ZONE, finder->region_count++);
    }
    finder->is_exact &= chosen.slack == 0;
    uint32_t place = finder->cut_count++, kept = 0, behind = 0;
    kiln_probe_cut *cut = &finder->cuts[place];
    *cut = cut_along(chosen);
    for (uint32_t i = 0; i < count; i++) {
        mark m = marks[i];
        if (lies_on(&m, &chosen))
            continue;
        marks[kept++] = m;
        if (v3_dot(cut_normal(cut), m.point) < (float)cut->distance)
            marks[kept - 1] = marks[behind], marks[behind++] = m;
    }
    /* Each side gets regions by its marks, and the second also those that the first leaves. */
    uint32_t before = finder->region_count, share = 1 + ((regions - 2) * behind + kept / 2) / MAX(kept, 1);
    cut->behind = divide(finder, marks, behind, share);
    cut->in_front = divide(finder, marks + behind, kept - behind, regions - (finder->region_count - before));
    return link_to(KILN_LINK_CUT, place);
}

void walls_finish(wall_finder *w) { w->link = divide(w, w->marks, w->count, MOST_ZONES); }
