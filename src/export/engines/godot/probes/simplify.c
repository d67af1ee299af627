/* From the voxels up, each cube takes what costs less: its children, or one voxel that is fitted to their light. */
#include "export/engines/godot/probes/simplify.h"

#include "export/engines/adaptive/cubes.h"
#include "export/engines/godot/probes/voxel_fit.h"
#include "export/engines/volume.h"

/* Lengths are in metres, and shrink with a volume that is smaller than a room. */
static const float ROOM_SIDE = 3;
/* A zone is worth keeping where it spares a cube of this side an error of 10%. */
static const float WORTHY_SIDE = 0.5f;
/* Larger voxels count no more than one of this side, or the open air would keep every one. */
static const float AMPLE_SIDE = 0.5f;
/* Past this many probes errors count for less, so that a town's export grows more slowly than the town. */
static const float AMPLE_PROBES = 50000;
static const float INSET = 0.02f;
enum { MOST_SAMPLES = 1 << 17, SHARE_STEPS = 4 };
_Static_assert((int)KILN_TREE_MOST_DEPTH <= (int)POLYTOPE_MOST_CUTS, "");

typedef struct simplifier {
    const signed_tree *tree;
    const kiln_callbacks *callbacks;
    arena *memory;
    kiln_error *err;
    bool failed;
    float unit, care;
    /* Those of the cubes that may yet be joined, as a stack. When it is full, its lower half is dropped. */
    light_sample *samples;
    uint64_t stack_start, stack_end; /* which count those too */
} simplifier;

typedef struct outcome {
    const simple_cube *cube;
    float cost;
    float fit_cost; /* as one voxel; INFINITY rules that out for every cube around it too */
} outcome;

static void *keep(simplifier *s, const void *bytes, size_t size) {
    void *copy = s->failed ? NULL : arena_copy(s->memory, bytes, size, s->err);
    s->failed = !copy;
    return copy;
}

static const voxel_part *keep_parts(simplifier *s, const voxel_part *part) {
    voxel_part copy = *part;
    if (part->under)
        copy.under = keep_parts(s, part->under), copy.over = keep_parts(s, part->over);
    return keep(s, &copy, sizeof copy);
}

/* Roughly, and never none. */
static float share_of_voxel(const tree_cube *voxel, uint32_t zone_link) {
    enum { POINTS = SHARE_STEPS * SHARE_STEPS * SHARE_STEPS };
    if (zone_link == voxel->link)
        return 1;
    float inside = 0.5f;
    for (uint32_t i = 0; i < POINTS; i++) {
        vec3 steps = grid_place((uint32_t[]){SHARE_STEPS, SHARE_STEPS, SHARE_STEPS}, i);
        vec3 point = v3_madd(v3_all(0.5f / SHARE_STEPS - 0.5f), steps, 1.0f / SHARE_STEPS);
        inside += (float)(follow_cuts(voxel->cell->cuts, voxel->link, point, v3_all(0)) == zone_link);
    }
    return inside / POINTS;
}

/* At its vertices, where a wrong cut or probe shows most, and in its middle. */
static void sample_zone(simplifier *s, const tree_cube *voxel, const voxel_part *zone, const polytope *solid,
                        float share) {
    if (s->stack_end - s->stack_start + solid->count >= MOST_SAMPLES) {
        memcpy(s->samples, s->samples + MOST_SAMPLES / 2, MOST_SAMPLES / 2 * sizeof *s->samples);
        s->stack_start += MOST_SAMPLES / 2;
    }
    float side = bounds_size(voxel->box).x, size = minf(side / s->unit, AMPLE_SIDE) / WORTHY_SIDE;
    float weight = s->care * share * size * size * size / squared(0.1f);
    vec3 middle = polytope_middle(solid), voxel_middle = bounds_middle(voxel->box);
    for (uint32_t i = 0; i <= solid->count; i++) {
        bool is_vertex = i < solid->count;
        vec3 at = inset_point(is_vertex ? solid->vertices[i] : middle, middle, INSET * s->unit);
        light_sample sample = sample_in_zone(s->tree, zone->probes, at, v3_scale(v3_sub(at, voxel_middle), 1 / side));
        sample.voxel_side = side;
        sample.weight = weight / 2 / (is_vertex ? (float)solid->count : 1);
        s->samples[s->stack_end++ - s->stack_start] = sample;
    }
}

static plane3 plane_of_cut(const kiln_probe_cut *cut, bounds box) {
    float length = v3_length(cut_normal(cut));
    plane3 placed = plane_through(v3_scale(cut_normal(cut), 1 / length), bounds_middle(box));
    placed.distance += (float)cut->distance / length * bounds_size(box).x;
    return placed;
}

/* What has no zone goes to the other side of its cut. Counts the zones into `cost`. */
static const voxel_part *copy_parts(simplifier *s, const tree_cube *voxel, uint32_t link, const polytope *solid,
                                    float *cost) {
    if (link_kind(link) == KILN_LINK_NONE || !solid->count || s->failed)
        return NULL;
    if (link_kind(link) == KILN_LINK_ZONE) {
        voxel_part part = {0};
        number_zone(s->tree, voxel->cell, &voxel->cell->zones[link_place(link)], part.probes);
        const voxel_part *zone = keep(s, &part, sizeof part);
        if (zone)
            sample_zone(s, voxel, zone, solid, share_of_voxel(voxel, link));
        ++*cost;
        return zone;
    }
    const kiln_probe_cut *cut = &voxel->cell->cuts[link_place(link)];
    voxel_part part = {.cut = plane_of_cut(cut, voxel->box)};
    polytope side;
    polytope_clip(solid, plane_flipped(part.cut), &side);
    part.under = copy_parts(s, voxel, cut->behind, &side, cost);
    polytope_clip(solid, part.cut, &side);
    part.over = copy_parts(s, voxel, cut->in_front, &side, cost);
    return !part.under ? part.over : !part.over ? part.under : keep(s, &part, sizeof part);
}

static outcome copy_voxel(simplifier *s, const tree_cube *voxel, cut_list *cuts) {
    polytope solid;
    polytope_from_box(voxel->box, &solid);
    float cost = 0;
    const voxel_part *parts = copy_parts(s, voxel, voxel->link, &solid, &cost);
    if (!parts)
        return (outcome){0};
    cut_list_add_parts(cuts, parts, voxel->box);
    return (outcome){keep(s, &(simple_cube){parts}, sizeof(simple_cube)), cost, cost};
}

static outcome simplify(simplifier *s, const tree_cube *cube, cut_list *parent_cuts);

/* A wall may also run between two voxels. */
static outcome copy_brick(simplifier *s, const tree_cube *brick, cut_list *cuts) {
    for (uint32_t axis = 0; axis < 3; axis++)
        cut_list_add(cuts, plane_through(axis_direction(axis), bounds_middle(brick->box)), brick->box);
    const simple_cube *children[8];
    outcome all = {0};
    for (uint32_t i = 0; i < 8; i++) {
        tree_cube child = tree_child(s->tree->volume->tree, brick, i);
        outcome own = simplify(s, &child, cuts);
        children[i] = own.cube;
        all.cost += own.cost, all.fit_cost += own.fit_cost;
    }
    if (all.cost > 0)
        all.cube = keep(s, &(simple_cube){.children = keep(s, children, sizeof children)}, sizeof(simple_cube));
    /* Children that do badly as one voxel each would do worse as one together. */
    all.fit_cost = all.fit_cost > 2 * all.cost ? INFINITY : all.fit_cost;
    return all;
}

static outcome simplify(simplifier *s, const tree_cube *cube, cut_list *parent_cuts) {
    s->failed = s->failed || (!cube->cell && !report_poll(s->callbacks, s->err));
    if (s->failed)
        return (outcome){0};
    uint64_t first_sample = s->stack_end;
    voxel_fit fit = {s->tree, INSET * s->unit, cube->box};
    outcome best = (is_brick(cube) ? copy_brick : copy_voxel)(s, cube, &fit.candidates);
    if (first_sample < s->stack_start || isinf(best.fit_cost) || s->failed) {
        s->stack_end = MAX(first_sample, s->stack_start);
        return (outcome){best.cube, best.cost, INFINITY};
    }
    if (!best.cube || (best.cube->voxel && !best.cube->voxel->under))
        return best;
    float fit_cost =
        voxel_fit_run(&fit, s->samples + (first_sample - s->stack_start), (uint32_t)(s->stack_end - first_sample));
    if (fit_cost < best.cost)
        best = (outcome){keep(s, &(simple_cube){keep_parts(s, fit.parts)}, sizeof(simple_cube)), fit_cost, fit_cost};
    else if (is_brick(cube))
        best.fit_cost = fit_cost;
    if (!s->failed)
        cut_list_add_parts(parent_cuts, best.cube->voxel ? best.cube->voxel : fit.parts, cube->box);
    return best;
}

bool tree_simplify(const signed_tree *tree, const kiln_callbacks *callbacks, arena *memory, const simple_cube **top,
                   kiln_error *err) {
    arena scratch = {0};
    const kiln_probes *volume = tree->volume;
    simplifier s = {tree, callbacks, memory, err};
    s.unit = clampf(v3_largest(bounds_size(volume_box(volume))) / ROOM_SIDE, 1e-6f, 1);
    s.care = minf(AMPLE_PROBES / (float)probe_count_of(volume), 1);
    s.failed = !(s.samples = ARENA_NEW(&scratch, light_sample, MOST_SAMPLES, err));
    tree_cube whole = tree_top(volume->tree);
    *top = simplify(&s, &whole, &(cut_list){0}).cube;
    arena_release(&scratch);
    return !s.failed;
}
