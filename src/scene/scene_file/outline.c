/* A line sweeps upward, stopping where an edge begins, ends or crosses another. Between stops the ink is a row of
 * trapezoids, and one that goes on between the same two edges grows instead of starting anew. */
#include "scene/scene_file/outline.h"

#include <stdlib.h>

enum { MOST_STOPS = 4 * MOST_OUTLINE_EDGES, MOST_SWEEP_STEPS = 1 << 22 };

typedef struct side {
    vec2 low, high;
    int winding;
    double x_here, x_ahead;
    /* The trapezoid that has this side on its left, if one is growing. */
    const struct side *right;
    float since;
} side;

typedef struct sweep {
    arena *memory;
    kiln_error *err;
    side **active;
    uint32_t active_count, vertex_count, index_count;
    vec3 *positions;
    uint32_t *indices;
} sweep;

static double x_at(const side *s, float y) {
    return y >= s->high.y ? s->high.x
                          : s->low.x + ((double)s->high.x - s->low.x) * (y - s->low.y) / (s->high.y - s->low.y);
}

static int by_start(const void *a, const void *b) {
    float first = ((const side *)a)->low.y, second = ((const side *)b)->low.y;
    return (first > second) - (first < second);
}

static int left_to_right(const void *a, const void *b) {
    const side *first = *(side *const *)a, *second = *(side *const *)b;
    double gap = first->x_here != second->x_here ? first->x_here - second->x_here : first->x_ahead - second->x_ahead;
    return gap != 0 ? (gap > 0) - (gap < 0) : (first > second) - (first < second);
}

static bool add_triangle(sweep *s, uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t corners[] = {a, b, c};
    for (int i = 0; i < 3; i++) {
        uint32_t *index = ARENA_APPEND(s->memory, s->indices, s->index_count, s->err);
        if (!index)
            return false;
        *index = corners[i];
    }
    return true;
}

static bool close_trapezoid(sweep *s, side *left, float top) {
    const side *right = left->right;
    left->right = NULL;
    if (!right)
        return true;
    float bottom = left->since;
    const vec3 corners[] = {v3((float)x_at(left, bottom), bottom, 0), v3((float)x_at(right, bottom), bottom, 0),
                            v3((float)x_at(right, top), top, 0), v3((float)x_at(left, top), top, 0)};
    uint32_t first = s->vertex_count;
    for (int i = 0; i < 4; i++) {
        vec3 *position = ARENA_APPEND(s->memory, s->positions, s->vertex_count, s->err);
        if (!position)
            return false;
        *position = corners[i];
    }
    return (corners[1].x <= corners[0].x || add_triangle(s, first, first + 1, first + 2)) &&
           (corners[2].x <= corners[3].x || add_triangle(s, first, first + 2, first + 3));
}

static void sort_active(sweep *s, float here, float ahead) {
    for (uint32_t i = 0; i < s->active_count; i++) {
        s->active[i]->x_here = x_at(s->active[i], here);
        s->active[i]->x_ahead = x_at(s->active[i], ahead);
    }
    qsort(s->active, s->active_count, sizeof *s->active, left_to_right);
}

/* The first crossing is always between neighbours. The stop lies just past it, so that the two have swapped there. */
static float next_stop(sweep *s, float y, float next_start) {
    float limit = next_start;
    for (uint32_t i = 0; i < s->active_count; i++)
        limit = minf(limit, s->active[i]->high.y);
    sort_active(s, y, limit);
    float stop = limit;
    for (uint32_t i = 1; i < s->active_count; i++) {
        double apart = s->active[i]->x_here - s->active[i - 1]->x_here;
        double overtaken = s->active[i - 1]->x_ahead - s->active[i]->x_ahead;
        if (overtaken > 0)
            stop = minf(stop, nextafterf((float)(y + (limit - y) * apart / (apart + overtaken)), INFINITY));
    }
    return stop;
}

static bool pair_sides(sweep *s, float y) {
    side *left = NULL;
    int winding = 0;
    for (uint32_t i = 0; i < s->active_count; i++) {
        side *current = s->active[i];
        if (winding == 0)
            left = current;
        else if (!close_trapezoid(s, current, y))
            return false;
        winding += current->winding;
        if (winding != 0 || left->right == current)
            continue;
        if (!close_trapezoid(s, left, y))
            return false;
        left->right = current;
        left->since = y;
    }
    return true;
}

static bool drop_finished(sweep *s, float y) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < s->active_count; i++) {
        if (s->active[i]->high.y > y)
            s->active[kept++] = s->active[i];
        else if (!close_trapezoid(s, s->active[i], y))
            return false;
    }
    s->active_count = kept;
    return true;
}

static bool sweep_sides(sweep *s, side *sides, uint32_t count) {
    uint32_t next = 0, stops = 0, steps = 0;
    float y = count ? sides[0].low.y : 0;
    while (next < count || s->active_count) {
        while (next < count && sides[next].low.y <= y)
            s->active[s->active_count++] = &sides[next++];
        steps += s->active_count;
        if (++stops > MOST_STOPS || steps > MOST_SWEEP_STEPS)
            return fail(s->err, KILN_BAD_INPUT, "a glyph's outline is too intricate to fill");
        float stop = next_stop(s, y, next < count ? sides[next].low.y : INFINITY);
        if (!pair_sides(s, y) || !drop_finished(s, stop))
            return false;
        y = stop;
    }
    return true;
}

bool outline_fill(const outline_edge *edges, uint32_t count, arena *memory, mesh *filled, kiln_error *err) {
    arena scratch = {0};
    side *sides = ARENA_NEW(&scratch, side, count, err);
    sweep s = {&scratch, err, sides ? ARENA_NEW(&scratch, side *, count, err) : NULL};
    uint32_t side_count = 0;
    for (uint32_t i = 0; s.active && i < count; i++) {
        vec2 from = edges[i].from, to = edges[i].to;
        if (from.y != to.y)
            sides[side_count++] = from.y < to.y ? (side){from, to, 1} : (side){to, from, -1};
    }
    if (s.active)
        qsort(sides, side_count, sizeof *sides, by_start);
    bool ok = s.active && sweep_sides(&s, sides, side_count);
    if (ok) {
        *filled = (mesh){.vertex_count = s.vertex_count,
                         .triangle_count = s.index_count / 3,
                         .positions = arena_copy(memory, s.positions, s.vertex_count * sizeof(vec3), err),
                         .indices = arena_copy(memory, s.indices, s.index_count * sizeof(uint32_t), err)};
        ok = filled->positions && filled->indices;
    }
    arena_release(&scratch);
    return ok;
}
