#include "scene/origin.h"

#include <stdlib.h>

static const double CELL_SIZE = 256;
/* How far the origin may be from what is baked. A box is allowed more, since a move for it rebuilds the hierarchy. */
static const double PARTS_REACH = 512, BOX_REACH = 2048;
enum { MOST_SAMPLED_PARTS = 1 << 12, MOST_SAMPLES = 1 << 16 };

typedef struct sample {
    double cell[3]; /* its middle */
    vec3 offset, normal;
    float area; /* of all the triangles that it stands for */
    uint32_t number;
} sample;

static double nearest_cell(double coordinate) { return round(coordinate / CELL_SIZE) * CELL_SIZE + 0.0; }

static double distance_between(dvec3 a, dvec3 b) { return v3_largest(v3_abs(dvec3_relative(a, b))); }

/* False for a triangle that is larger than a cell, and so rounds as coarsely wherever the origin is. */
static bool sample_triangle(const world_part *part, size_t triangle, sample *s) {
    dvec3 corners[3];
    for (size_t k = 0; k < 3; k++)
        corners[k] =
            transform_point(&part->placement, part->geometry->positions[part->geometry->indices[3 * triangle + k]]);
    vec3 a = dvec3_relative(corners[1], corners[0]), b = dvec3_relative(corners[2], corners[0]);
    if (v3_largest(v3_max(v3_abs(a), v3_abs(b))) > CELL_SIZE)
        return false;
    dvec3 cell = {nearest_cell(corners[0].x), nearest_cell(corners[0].y), nearest_cell(corners[0].z)};
    vec3 across = v3_scale(v3_cross(a, b), transform_determinant(&part->placement) < 0 ? -1 : 1);
    *s = (sample){{cell.x, cell.y, cell.z},
                  v3_madd(dvec3_relative(corners[0], cell), v3_add(a, b), 1.0f / 3),
                  v3_unit(across),
                  0.5f * v3_length(across)};
    return s->area > 0;
}

static uint32_t take_samples(const world *w, const uint32_t *parts, uint32_t count, sample *samples) {
    size_t visited = MIN(count, MOST_SAMPLED_PARTS);
    uint32_t taken = 0;
    for (size_t i = 0; i < visited; i++) {
        size_t place = i * count / visited;
        const world_part *part = &w->parts[parts ? parts[place] : place];
        size_t triangles = part->geometry->triangle_count, wanted = MIN(triangles, MOST_SAMPLES / visited);
        for (size_t k = 0; k < wanted; k++)
            if (sample_triangle(part, k * triangles / wanted, &samples[taken])) {
                samples[taken].area *= (float)triangles / (float)wanted;
                samples[taken].number = taken;
                taken++;
            }
    }
    return taken;
}

static int compare_cells(const sample *a, const sample *b) {
    for (int axis = 0; axis < 3; axis++)
        if (a->cell[axis] != b->cell[axis])
            return a->cell[axis] < b->cell[axis] ? -1 : 1;
    return 0;
}

static int compare_samples(const void *first, const void *second) {
    const sample *a = first, *b = second;
    int by_cell = compare_cells(a, b);
    return by_cell ? by_cell : (a->number > b->number) - (a->number < b->number);
}

/* The area that faces the middle of a cell's surfaces. A room has much, and needs precise rays; a lone solid, a ground
 * or a patch of a dome has none, however large or finely cut. Plain area only breaks ties. */
static double need_of_cell(const sample *first, const sample *end) {
    double area = 0, facing = 0;
    vec3 middle = {0};
    for (const sample *s = first; s < end; s++) {
        area += s->area;
        middle = v3_mix(middle, s->offset, (float)(s->area / area));
    }
    for (const sample *s = first; s < end; s++) {
        vec3 inward = v3_sub(middle, s->offset);
        facing += v3_dot(s->normal, inward) > 0.3f * v3_length(inward) ? s->area : 0;
    }
    return facing + 1e-4 * fmin(area, 1e4);
}

bool origin_for_parts(const world *w, const uint32_t *parts, uint32_t count, dvec3 usual, dvec3 *origin,
                      kiln_error *err) {
    *origin = usual;
    if (fmax(distance_between(w->min, usual), distance_between(w->max, usual)) <= PARTS_REACH)
        return true;
    arena scratch = {0};
    sample *samples = ARENA_NEW(&scratch, sample, MOST_SAMPLES, err);
    if (!samples)
        return false;
    const sample *last = samples + take_samples(w, parts, count, samples);
    qsort(samples, (size_t)(last - samples), sizeof *samples, compare_samples);
    double near_usual = 0, most = 0;
    dvec3 neediest = usual;
    for (const sample *first = samples, *end = first; first < last; first = end) {
        while (end < last && compare_cells(first, end) == 0)
            end++;
        dvec3 cell = {first->cell[0], first->cell[1], first->cell[2]};
        double need = need_of_cell(first, end);
        near_usual += distance_between(cell, usual) <= PARTS_REACH ? need : 0;
        if (need > most)
            most = need, neediest = cell;
    }
    *origin = most > near_usual ? neediest : usual;
    arena_release(&scratch);
    return true;
}

dvec3 origin_for_box(const world *w, dvec3 min, dvec3 max) {
    dvec3 middle = {0.5 * (min.x + max.x), 0.5 * (min.y + max.y), 0.5 * (min.z + max.z)};
    if (distance_between(middle, w->usual_origin) <= fmax(BOX_REACH, distance_between(min, max)))
        return w->usual_origin;
    return (dvec3){nearest_cell(middle.x), nearest_cell(middle.y), nearest_cell(middle.z)};
}
