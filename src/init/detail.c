#include "init/fit.h"
#include "scene/mesh_set.h"
#include "scene/origin.h"

#include <stdlib.h>

/* Metres. A piece smaller than this is a room or a floor, whatever it holds. */
static const float SMALLEST_DOME = 30, SMALLEST_GROUND = 8;
static const bounds NOTHING = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

enum { SIZE_CLASSES = 256, MOST_PARTS_OPENED = 8, MOST_CORNERS = 10000 };

static bool is_empty(bounds box) { return box.min.x > box.max.x; }
static float longest_side(bounds box) { return v3_largest(v3_sub(box.max, box.min)); }
static bool is_flat(bounds box) { return -v3_largest(v3_sub(box.min, box.max)) < 0.05f * longest_side(box); }
static bool is_stray(bounds box) { return v3_largest(v3_max(box.min, v3_neg(box.max))) > STRAY_DISTANCE; }

/* Pieces, gathered by the power of two of their size. */
typedef struct size_classes {
    bounds all[SIZE_CLASSES];
    float smallest[SIZE_CLASSES];
} size_classes;

static void clear_classes(size_classes *classes) {
    for (int i = 0; i < SIZE_CLASSES; i++) {
        classes->all[i] = NOTHING;
        classes->smallest[i] = INFINITY;
    }
}

static void add_piece(size_classes *classes, bounds piece) {
    float size = longest_side(piece);
    uint32_t class = float_bits(size) >> 23 & 0xff;
    classes->all[class] = bounds_join(classes->all[class], piece);
    classes->smallest[class] = minf(classes->smallest[class], size);
}

/* From the largest pieces down, drops those that each dwarf all the smaller ones together. */
static bounds without_backdrop(const size_classes *classes) {
    bounds up_to[SIZE_CLASSES], larger = NOTHING;
    for (int i = 0; i < SIZE_CLASSES; i++)
        up_to[i] = bounds_join(i ? up_to[i - 1] : NOTHING, classes->all[i]);
    bounds kept = up_to[SIZE_CLASSES - 1];
    for (int i = SIZE_CLASSES - 1; i > 0 && longest_side(up_to[i - 1]) > 0; i--) {
        if (is_empty(classes->all[i]))
            continue;
        larger = bounds_join(larger, classes->all[i]);
        float size = classes->smallest[i], rest = longest_side(up_to[i - 1]);
        if (size > maxf(SMALLEST_DOME, 4 * rest) || (is_flat(larger) && size > maxf(SMALLEST_GROUND, 2 * rest))) {
            kept = up_to[i - 1];
            larger = NOTHING;
        }
    }
    return kept;
}

/* One mesh may hold both a ground and what stands on it. */
static bounds detail_of_part(const world *w, const world_part *part, bounds whole) {
    size_classes classes;
    clear_classes(&classes);
    const mesh *geometry = part->geometry;
    for (size_t i = 0; i < geometry->triangle_count; i++) {
        bounds triangle = NOTHING;
        for (size_t k = 0; k < 3; k++) {
            vec3 corner = geometry->positions[geometry->indices[3 * i + k]];
            triangle = bounds_with(triangle, world_relative(w, transform_point(&part->placement, corner)));
        }
        if (!is_stray(triangle))
            add_piece(&classes, triangle);
    }
    bounds kept = without_backdrop(&classes);
    return is_empty(kept) ? whole : kept;
}

typedef struct piece {
    bounds box;
    float weight, order;
    uint32_t part;
} piece;

static bool measure_parts(const world *w, arena *scratch, piece *pieces, kiln_error *err) {
    mesh_set meshes;
    bounds *locals = mesh_set_of(w, scratch, &meshes, err) ? ARENA_NEW(scratch, bounds, meshes.count, err) : NULL;
    if (!locals)
        return false;
    for (uint32_t i = 0; i < meshes.count; i++) {
        locals[i] = NOTHING;
        for (size_t k = 0; k < 3 * (size_t)meshes.meshes[i]->triangle_count; k++)
            locals[i] = bounds_with(locals[i], meshes.meshes[i]->positions[meshes.meshes[i]->indices[k]]);
    }
    for (uint32_t i = 0; i < w->part_count; i++) {
        const vec3 ends[2] = {locals[meshes.of_part[i]].min, locals[meshes.of_part[i]].max};
        pieces[i] = (piece){NOTHING, sqrtf((float)w->parts[i].geometry->triangle_count), .part = i};
        for (int k = 0; k < 8; k++) {
            dvec3 corner =
                transform_point(&w->parts[i].placement, v3(ends[k & 1].x, ends[k >> 1 & 1].y, ends[k >> 2].z));
            pieces[i].box = bounds_with(pieces[i].box, world_relative(w, corner));
        }
        if (is_stray(pieces[i].box))
            pieces[i].weight = 0;
    }
    return true;
}

static int by_order(const void *a, const void *b) {
    const piece *first = a, *second = b;
    if (first->order != second->order)
        return first->order < second->order ? -1 : 1;
    return (first->part > second->part) - (first->part < second->part);
}

/* How far toward `outward` the pieces' centres go, leaving out the farthest twentieth by weight. */
static float reach_of_most(piece *pieces, uint32_t count, vec3 outward) {
    double spare = 0;
    for (uint32_t i = 0; i < count; i++) {
        pieces[i].order = v3_dot(v3_mix(pieces[i].box.min, pieces[i].box.max, 0.5f), outward);
        spare += pieces[i].weight / 20;
    }
    qsort(pieces, count, sizeof *pieces, by_order);
    while (count > 1 && (spare -= pieces[count - 1].weight) > 0)
        count--;
    return pieces[count - 1].order;
}

static bounds without_strays_or_backdrop(piece *pieces, uint32_t count) {
    float reach[6];
    for (int i = 0; i < 6; i++)
        reach[i] = reach_of_most(pieces, count, v3_scale(v3(i / 2 == 0, i / 2 == 1, i / 2 == 2), i % 2 ? -1 : 1));
    bounds core = {v3(-reach[1], -reach[3], -reach[5]), v3(reach[0], reach[2], reach[4])};
    size_classes classes;
    clear_classes(&classes);
    for (const piece *p = pieces; p < pieces + count; p++) {
        float gap = v3_largest(v3_max(v3_sub(p->box.min, core.max), v3_sub(core.min, p->box.max)));
        if (gap <= maxf(SMALLEST_DOME, longest_side(core)))
            add_piece(&classes, p->box);
    }
    return without_backdrop(&classes);
}

/* Moves the pieces that are drawn and are no sky to the front, and counts them; or counts all if there is none. */
static uint32_t gather_scenery(const world *w, piece *pieces) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < w->part_count; i++)
        if (!w->parts[i].is_sky && w->parts[i].role != ROLE_BLOCKER)
            pieces[count++] = pieces[i];
    return count ? count : w->part_count;
}

bool init_find_detail(const world *w, bounds *detail, kiln_error *err) {
    arena scratch = {0};
    piece *pieces = ARENA_NEW(&scratch, piece, w->part_count, err);
    bool ok = pieces && measure_parts(w, &scratch, pieces, err);
    if (ok) {
        uint32_t count = gather_scenery(w, pieces);
        bounds all = NOTHING;
        for (uint32_t i = 0; i < count; i++) {
            all = bounds_join(all, pieces[i].box);
            pieces[i].order = -longest_side(pieces[i].box);
        }
        qsort(pieces, count, sizeof *pieces, by_order);
        for (uint32_t i = 0; i < MIN(count, MOST_PARTS_OPENED); i++)
            pieces[i].box = detail_of_part(w, &w->parts[pieces[i].part], pieces[i].box);
        bounds box = without_strays_or_backdrop(pieces, count);
        /* Where the scene goes on, keep some of the ground that the detail shades. */
        vec3 margin = v3_scale(v3(1, 0, 1), 0.25f * longest_side(box));
        detail->min = v3_max(v3_sub(box.min, margin), v3_max(all.min, world_relative(w, w->min)));
        detail->max = v3_min(v3_add(box.max, margin), v3_min(all.max, world_relative(w, w->max)));
    }
    arena_release(&scratch);
    return ok;
}

/* Its faces lie at odd multiples of half the step, clear of floors and walls at round numbers. */
static bool try_step(const world *w, bounds detail, double step, fitted_frame *frame) {
    const double origin[3] = {w->origin.x, w->origin.y, w->origin.z};
    double corners = 1;
    bool exact = true;
    frame->step = step;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double first = floor((origin[axis] + v3_axis(detail.min, axis)) / step - 0.6);
        double last = ceil((origin[axis] + v3_axis(detail.max, axis)) / step - 0.4);
        frame->min[axis] = (first + 0.5) * step;
        frame->max[axis] = (last + 0.5) * step;
        corners *= last - first + 1;
        exact = exact && (float)frame->min[axis] == frame->min[axis] && (float)frame->max[axis] == frame->max[axis];
    }
    return exact && corners <= MOST_CORNERS;
}

fitted_frame init_fit_frame(const world *w, bounds detail) {
    /* Half a metre, or less to give a small thing 8 steps; then 0.75, 1, 1.5, 2 and so on for a large one. */
    double finest = exp2f(floorf(log2f(clampf(longest_side(detail) / 8, 0x1p-12f, 0.5f))));
    fitted_frame frame;
    for (int i = 0; !try_step(w, detail, ldexp(i % 2 ? 1.5 * finest : finest, i / 2), &frame);)
        i++;
    return frame;
}
