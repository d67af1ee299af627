/* Polygons become quads and triangles: holes are joined to their outline, and then ears are cut off. */
#include "renderman/geometry/shape.h"

#include <stdlib.h>

enum { MOST_CORNERS = 8192 };

typedef struct ring_node {
    double x, y;
    uint32_t corner, next, previous;
} ring_node;

typedef struct hole {
    double reach; /* its largest x */
    uint32_t node;
} hole;

typedef struct cutter {
    const shape *of;
    facet *facets;
    uint32_t facet_count, face;
    basis plane;
    ring_node *nodes;
    uint32_t node_count;
    hole *holes;
} cutter;

static vec3 corner_position(const shape *s, uint32_t corner) {
    const float *p = s->points + (size_t)s->faces.vertices[corner] * (s->is_rational ? 4 : 3);
    return v3_scale(v3_from(p), s->is_rational ? 1 / p[3] : 1);
}

static vec3 loop_normal(const shape *s, uint32_t first, uint32_t end) {
    vec3 origin = corner_position(s, first), sum = v3_all(0);
    for (uint32_t corner = first + 1; corner + 1 < end; corner++)
        sum = v3_add(
            sum, v3_cross(v3_sub(corner_position(s, corner), origin), v3_sub(corner_position(s, corner + 1), origin)));
    return sum;
}

/* Positive when c lies to the left of the line from a to b. */
static double turn(const ring_node *a, const ring_node *b, const ring_node *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool same_place(const ring_node *a, const ring_node *b) { return a->x == b->x && a->y == b->y; }

/* The outline runs anticlockwise in the plane, and holes clockwise. Returns the node of largest x. */
static uint32_t add_ring(cutter *c, uint32_t loop, bool is_hole) {
    uint32_t first = c->of->faces.starts[loop], end = c->of->faces.starts[loop + 1], count = end - first;
    bool reversed = is_hole && v3_dot(loop_normal(c->of, first, end), c->plane.normal) > 0;
    uint32_t base = c->node_count, rightmost = base;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t corner = reversed ? end - 1 - i : first + i;
        vec3 p = basis_to_local(c->plane, corner_position(c->of, corner));
        c->nodes[c->node_count++] =
            (ring_node){p.x, p.y, corner, base + (i + 1) % count, base + (i + count - 1) % count};
        rightmost = p.x > c->nodes[rightmost].x ? base + i : rightmost;
    }
    return rightmost;
}

static bool opens_towards(const cutter *c, const ring_node *at, const ring_node *target) {
    const ring_node *before = &c->nodes[at->previous], *after = &c->nodes[at->next];
    bool left_of_in = turn(before, at, target) > 0, left_of_out = turn(at, after, target) > 0;
    return turn(before, at, after) > 0 ? left_of_in && left_of_out : left_of_in || left_of_out;
}

static bool crosses_an_edge(const cutter *c, const ring_node *a, const ring_node *b) {
    for (const ring_node *from = c->nodes; from < c->nodes + c->node_count; from++) {
        const ring_node *to = &c->nodes[from->next];
        if (turn(a, b, from) * turn(a, b, to) <= 0 && turn(from, to, a) * turn(from, to, b) < 0)
            return true;
    }
    return false;
}

/* Joins a hole to the nearest node of the outline that it can see, by two edges that lie on each other. */
static void join_hole(cutter *c, uint32_t inner) {
    ring_node *nodes = c->nodes;
    uint32_t outer = 0, at = 0;
    double nearest = INFINITY;
    do {
        double distance = hypot(nodes[at].x - nodes[inner].x, nodes[at].y - nodes[inner].y);
        if (distance < nearest && nodes[at].x >= nodes[inner].x && opens_towards(c, &nodes[at], &nodes[inner]) &&
            !crosses_an_edge(c, &nodes[inner], &nodes[at])) {
            nearest = distance;
            outer = at;
        }
    } while ((at = nodes[at].next) != 0);
    uint32_t inner_again = c->node_count++, outer_again = c->node_count++;
    nodes[inner_again] = nodes[inner];
    nodes[outer_again] = nodes[outer];
    nodes[nodes[inner].previous].next = inner_again;
    nodes[nodes[outer].next].previous = outer_again;
    nodes[inner_again].next = outer_again, nodes[outer_again].previous = inner_again;
    nodes[outer].next = inner, nodes[inner].previous = outer;
}

static bool is_ear(const cutter *c, const ring_node *tip) {
    const ring_node *a = &c->nodes[tip->previous], *b = &c->nodes[tip->next];
    if (turn(a, tip, b) <= 0)
        return false;
    for (const ring_node *p = &c->nodes[b->next]; p != a; p = &c->nodes[p->next])
        if (turn(b, a, p) >= 0 && turn(a, tip, p) >= 0 && turn(tip, b, p) >= 0 && !same_place(p, a) &&
            !same_place(p, b) && !same_place(p, tip))
            return false;
    return true;
}

/* Once a whole round finds no ear, the outline crosses itself, and the rest is cut as it comes. */
static void cut_ears(cutter *c) {
    bool tangled = false;
    for (uint32_t left = c->node_count, at = 0, misses = 0; left >= 3;) {
        ring_node *tip = &c->nodes[at], *before = &c->nodes[tip->previous], *after = &c->nodes[tip->next];
        tangled |= misses > left;
        if (!tangled && !is_ear(c, tip)) {
            at = tip->next;
            misses++;
            continue;
        }
        c->facets[c->facet_count++] = (facet){c->face, {before->corner, tip->corner, after->corner, after->corner}};
        before->next = tip->next, after->previous = tip->previous;
        at = after->next;
        misses = 0;
        left--;
    }
}

static int rightmost_first(const void *a, const void *b) {
    const hole *first = a, *second = b;
    return first->reach != second->reach ? (first->reach < second->reach ? 1 : -1)
                                         : (int)first->node - (int)second->node;
}

static bool is_convex_quad(const cutter *c) {
    for (uint32_t i = 0; i < 4; i++)
        if (turn(&c->nodes[i], &c->nodes[(i + 1) % 4], &c->nodes[(i + 2) % 4]) < 0)
            return false;
    return true;
}

static void cut_polygon(cutter *c, uint32_t loop, uint32_t loop_count) {
    uint32_t first = c->of->faces.starts[loop], size = c->of->faces.starts[loop + 1] - first;
    if (size == 3 && loop_count == 1) {
        c->facets[c->facet_count++] = (facet){c->face, {first, first + 1, first + 2, first + 2}};
        return;
    }
    c->plane = basis_about(v3_unit(loop_normal(c->of, first, first + size)));
    c->node_count = 0;
    add_ring(c, loop, false);
    if (size == 4 && loop_count == 1 && is_convex_quad(c)) {
        c->facets[c->facet_count++] = (facet){c->face, {first, first + 1, first + 3, first + 2}};
        return;
    }
    for (uint32_t i = 1; i < loop_count; i++) {
        uint32_t node = add_ring(c, loop + i, true);
        c->holes[i - 1] = (hole){c->nodes[node].x, node};
    }
    qsort(c->holes, loop_count - 1, sizeof *c->holes, rightmost_first);
    for (uint32_t i = 1; i < loop_count; i++)
        join_hole(c, c->holes[i - 1].node);
    cut_ears(c);
}

bool shape_from_polygons(arena *memory, shape *s, face_list loops, const uint32_t *loop_counts, uint32_t polygon_count,
                         kiln_error *err) {
    uint32_t corner_count = loops.starts[loops.count], most = MIN(corner_count, MOST_CORNERS);
    const uint32_t counts[CLASS_COUNT] = {1, polygon_count, loops.vertex_count, loops.vertex_count, corner_count};
    memcpy(s->element_counts, counts, sizeof counts);
    s->kind = SHAPE_POLYGONS;
    s->faces = loops;
    arena scratch = {0};
    cutter c = {s, ARENA_NEW(memory, facet, corner_count + 2 * loops.count - 4 * polygon_count, err),
                .nodes = ARENA_NEW(&scratch, ring_node, 2 * most, err), .holes = ARENA_NEW(&scratch, hole, most, err)};
    bool ok = c.facets && c.nodes && c.holes;
    for (uint32_t loop = 0; ok && c.face < polygon_count; c.face++) {
        uint32_t loop_count = loop_counts ? loop_counts[c.face] : 1;
        if (loops.starts[loop + loop_count] - loops.starts[loop] > MOST_CORNERS)
            ok = fail(err, KILN_BAD_INPUT, "polygon %u has more than %d corners", c.face, MOST_CORNERS);
        else
            cut_polygon(&c, loop, loop_count);
        loop += loop_count;
    }
    arena_release(&scratch);
    s->facets = c.facets;
    s->patch_count = c.facet_count;
    return ok;
}
