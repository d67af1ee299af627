/* Many rays through a wide_bvh at once.
 *
 * One ray at a time, a core mostly waits: for the next node to come from memory, and on branches that it cannot
 * predict. Here each ray takes one step in turn, without a branch, and asks for the node of its next. */
#pragma once

#include "device/cpu/lanes.h"
#include "device/cpu/workspace.h"
#include "kernel/queries.h"

/* A loop over a batch, with all that it calls inlined. */
#define WAVE_STEP __attribute__((noinline, flatten)) static

typedef struct batch {
    const k_scene *scene;
    const unsigned char *lines;
    const k_ray *rays;
    walk_space *space;
    walker **end_at_branches, **end_at_leaves; /* of the space's lists */
} batch;

#define PLANES(axis, greatest) (uint8_t)(sizeof(float) * WIDTH * (2 * (axis) + (greatest)))
#define ROW(axis) (uint8_t)(sizeof(float) * WIDTH * 3 * ((axis) % 3))
#define HEADING(octant, fastest)                                                                                       \
    {                                                                                                                  \
        {PLANES(0, (octant) % 2), PLANES(1, (octant) / 2 % 2), PLANES(2, (octant) / 4)},                               \
            {PLANES(0, 1 - (octant) % 2), PLANES(1, 1 - (octant) / 2 % 2), PLANES(2, 1 - (octant) / 4)},               \
            {ROW((fastest) + 1), ROW((fastest) + 2), ROW(fastest)}, fastest, 3 * (octant)                              \
    }
#define HEADINGS(fastest)                                                                                              \
    {                                                                                                                  \
        HEADING(0, fastest), HEADING(1, fastest), HEADING(2, fastest), HEADING(3, fastest), HEADING(4, fastest),       \
            HEADING(5, fastest), HEADING(6, fastest), HEADING(7, fastest)                                              \
    }

static inline void aim_walker(walker *w, vec3 origin, vec3 direction) {
    static const heading WAYS[4][8] = {HEADINGS(0), HEADINGS(1), HEADINGS(2), HEADINGS(2)};
    static const uint32_t TURNS[4][4] = {{1, 2, 0}, {2, 0, 1}, {0, 1, 2}, {0, 1, 2}};
    simde__m128 from = {origin.x, origin.y, origin.z}, along = {direction.x, direction.y, direction.z};
    simde__m128 signs = simde_mm_and_ps(along, simde_mm_set1_ps(-0.0f)), size = simde_mm_xor_ps(along, signs);
    uint32_t fastest = (size[1] > size[0]) | (uint32_t)(size[2] > maxf(size[0], size[1])) << 1;
    simde__m128i turn = simde_mm_loadu_si128(TURNS[fastest]);
    w->way = WAYS[fastest][simde_mm_movemask_ps(along)];
    simde_mm_store_ps(w->origin, from);
    simde_mm_store_ps(w->inverse, 1 / simde_mm_or_ps(simde_mm_max_ps(size, simde_mm_set1_ps(K_LEAST_SLOPE)), signs));
    simde_mm_store_ps(w->turned_origin, simde_mm_permutevar_ps(from, turn));
    float inverse = w->inverse[w->way.fastest];
    simde_mm_store_ps(w->shear,
                      simde_mm_blend_ps(simde_mm_permutevar_ps(along, turn) * inverse, simde_mm_set1_ps(inverse), 4));
}

static inline void push(walker *w, uint32_t link) {
    w->top[MOST_WAITING] = 0;
    *w->top++ = link;
}

/* Takes a walker's next link, and lists the walker for it. Instances wait with the leaves. */
static inline void send(batch *b, walker *w) {
    uint32_t link = w->link = *--w->top;
    *b->end_at_branches = *b->end_at_leaves = w;
    b->end_at_branches += link < LINK_LEAF;
    b->end_at_leaves += link - LINK_LEAF < LINK_DONE - LINK_LEAF;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an instance's number points nowhere
    const char *node = w->node = (const char *)((uintptr_t)b->lines + (size_t)(link & LINK_NUMBER) * LINE_BYTES);
    for (size_t line = 0; line < sizeof(wide_leaf); line += LINE_BYTES)
        __builtin_prefetch(node + line);
}

static inline floats8 floats_in(const void *node, size_t offset) {
    return floats_at((const float *)((const char *)node + offset));
}

static inline void open_branch(walker *w, const bool any) {
    const wide_branch *branch = w->node;
    words8 enter = words_all(0), leave = words_all(float_bits(w->found.nearest.distance));
    for (uint32_t axis = 0; axis < 3; axis++) {
        floats8 origin = floats_all(w->origin[axis]), inverse = floats_all(w->inverse[axis]);
        enter = words_max(enter, (words8)((floats_in(branch, w->way.near_planes[axis]) - origin) * inverse));
        leave = words_min(leave, (words8)((floats_in(branch, w->way.far_planes[axis]) - origin) * inverse));
    }
    words8 inside = words_less(enter, words_add(leave, words_all(K_DISTANCE_SLACK)));
    words8 order = words_shift_down(words_at(branch->order), w->way.order_shift);
    uint32_t met = lanes_mask(words_pick(inside, order)), *top = w->top;
    words8 children = words_pick(order, lanes_in(met));
    words_store(top, words_pick(words_at(branch->links), children));
    words_store(top + MOST_WAITING, any ? words_all(w->link) : words_pick(enter, children));
    w->top = top + __builtin_popcount(met);
}

/* Every corner is sheared into the ray's frame on its own, and each edge is judged by two products of its ends. So
 * the two triangles at an edge always agree on which side of it the ray passes. Returns the lanes that are hit. */
static inline uint32_t test_leaf(const walker *w, crossing *out) {
    floats8 from[3][3], edge[2][3], flat[3][2];
    for (uint32_t axis = 0; axis < 3; axis++) {
        const float *row = (const float *)((const char *)w->node + w->way.turned_rows[axis]);
        for (size_t corner = 0; corner < 3; corner++)
            from[corner][axis] = floats_at(row + corner * WIDTH) - floats_all(w->turned_origin[axis]);
        for (size_t i = 0; i < 2; i++)
            edge[i][axis] = floats_at(row + (i + 1) * WIDTH) - floats_at(row);
    }
    floats8 shear[] = {floats_all(w->shear[0]), floats_all(w->shear[1])};
    floats8 normal[3], weights[3], zero = floats_all(0);
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t next = (i + 1) % 3, last = (i + 2) % 3;
        normal[i] = edge[0][next] * edge[1][last] - edge[0][last] * edge[1][next];
        for (uint32_t axis = 0; axis < 2; axis++)
            flat[i][axis] = from[i][axis] - shear[axis] * from[i][2];
    }
    for (uint32_t i = 0; i < 3; i++) {
        const floats8 *next = flat[(i + 1) % 3], *last = flat[(i + 2) % 3];
        floats_store(out->weights[i], weights[i] = next[0] * last[1] - next[1] * last[0]);
    }
    floats8 distance = (from[0][0] * normal[0] + from[0][1] * normal[1] + from[0][2] * normal[2]) /
                       (shear[0] * normal[0] + shear[1] * normal[1] + normal[2]) * floats_all(w->shear[2]);
    floats_store(out->distances, distance);
    words8 one_sign = floats_less(floats_min(weights[0], floats_min(weights[1], weights[2])), zero) ^
                      floats_less(zero, floats_max(weights[0], floats_max(weights[1], weights[2])));
    return lanes_mask(one_sign & floats_less(zero, distance) &
                      floats_at_most(distance, floats_all(w->found.nearest.distance)));
}

/* Drops the waiting links that lie beyond the nearest hit. */
static inline void prune(walker *w) {
    words8 limit = words_all(float_bits(w->found.nearest.distance) + K_DISTANCE_SLACK);
    uint32_t kept = 0, depth = (uint32_t)(w->top - w->waiting), *distances = w->waiting + MOST_WAITING;
    for (uint32_t at = 0; at < depth;
         at += 2 * WIDTH) { /* twice as many as fit, so that once is nearly always enough */
        words8 entries[] = {words_at(distances + at), words_at(distances + at + WIDTH)};
        words8 links[] = {words_at(w->waiting + at), words_at(w->waiting + at + WIDTH)};
        uint32_t waiting = (1u << MIN(depth - at, 2 * WIDTH)) - 1;
        for (uint32_t half = 0; half < 2; half++) {
            uint32_t near = lanes_mask(words_less(entries[half], limit)) & waiting >> half * WIDTH;
            words_store(distances + kept, words_pick(entries[half], lanes_in(near)));
            words_store(w->waiting + kept, words_pick(links[half], lanes_in(near)));
            kept += (uint32_t)__builtin_popcount(near);
        }
    }
    w->top = w->waiting + kept;
}

static inline const k_ray *ray_of(const batch *b, const walker *w) { return b->rays + (w - b->space->walkers); }

static void change_space(const batch *b, walker *w) {
    vec3 origin = ray_of(b, w)->origin, direction = ray_of(b, w)->direction;
    w->instance = w->link == LINK_LEAVE_INSTANCE ? K_NONE : w->link & LINK_NUMBER;
    if (w->instance != K_NONE) {
        const k_instance *placed = &b->scene->instances[w->instance];
        origin = k_move(placed->to_local, origin);
        direction = k_turn(placed->to_local, direction);
        push(w, LINK_LEAVE_INSTANCE);
        push(w, b->space->tree->mesh_roots[placed->mesh]);
    }
    aim_walker(w, origin, direction);
}

static inline void step_branches(batch *b, const bool any) {
    walker **first = b->space->at_branches, **end = b->end_at_branches;
    for (walker **w = first; w < end; w++)
        open_branch(*w, any);
    b->end_at_branches = first;
    for (walker **w = first; w < end; w++)
        send(b, *w);
}

static inline void take_crossing(const batch *b, const crossing *c, const bool any) {
    walker *w = c->owner;
    const wide_leaf *leaf = w->node;
    for (uint32_t lanes = c->lanes; lanes && !(any && w->found.worst == K_BLOCKED); lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        k_cross(b->scene, ray_of(b, w), any, leaf->tags[lane], w->instance, c->distances[lane],
                v3(c->weights[0][lane], c->weights[1][lane], c->weights[2][lane]), &w->found);
    }
    if (!any) {
        prune(w);
    } else if (w->found.worst == K_BLOCKED) {
        *b->space->columns[w - b->space->walkers] = w->instance == K_NONE ? w->top[MOST_WAITING] : 0;
        w->top = w->waiting + 1;
    }
}

static inline void step_leaves(batch *b, const bool any) {
    walker **first = b->space->at_leaves, **end = b->end_at_leaves;
    crossing *crossed = b->space->crossings;
    for (walker **w = first; w < end; w++) {
        if ((*w)->link >= LINK_INSTANCE) {
            change_space(b, *w);
            continue;
        }
        uint32_t lanes = crossed->lanes = test_leaf(*w, crossed);
        crossed->owner = *w;
        crossed += lanes != 0;
    }
    for (const crossing *c = b->space->crossings; c < crossed; c++)
        take_crossing(b, c, any);
    b->end_at_leaves = first;
    for (walker **w = first; w < end; w++)
        send(b, *w);
}

/* Rays toward a light that run side by side mostly meet one roof, wall or lampshade. So each column of them remembers
 * the branch whose leaf last stopped it, to be tried first. That never changes an answer: a ray that enters one of a
 * branch's boxes enters every box above it too. */
static inline uint32_t *column_of(walk_space *space, const walker *w) {
    float scale = space->tree->columns_per_metre;
    uint32_t key = w->way.order_shift + w->way.fastest;
    for (uint32_t axis = 0; axis < 2; axis++) {
        float foot = w->turned_origin[axis] - w->shear[axis] * w->turned_origin[2];
        /* Adding 1.5 * 2^23 leaves a whole number in the low bits. */
        key = (key + float_bits(foot * scale + 0x1.8p23f)) * 0x9e3779b1u;
        key = (key + float_bits(w->shear[axis] * 8 + 0x1.8p23f)) * 0x85ebca6bu;
    }
    return &space->blockers[key / (UINT32_MAX / REMEMBERED_BLOCKERS + 1)];
}

static inline void start_walker(batch *b, uint32_t number, const bool any) {
    walker *w = &b->space->walkers[number];
    const k_ray *ray = &b->rays[number];
    const uint32_t *roots = b->space->tree->roots;
    aim_walker(w, ray->origin, ray->direction);
    w->found = k_nothing_within(ray->reach);
    w->instance = K_NONE;
    w->top = w->waiting;
    push(w, LINK_DONE);
    if (roots[1] != LINK_DONE)
        push(w, roots[1]);
    push(w, roots[0]);
    if (any) {
        bool to_light = ray->kind != K_RAY_CONTACT;
        b->space->columns[number] = to_light ? column_of(b->space, w) : &b->space->unused_column;
        w->way.order_shift = 3 * 7 - w->way.order_shift; /* farthest first: a roof blocks more rays than a chair does */
    }
}

/* At most MOST_WALKERS rays. Each one's answer is then its walker's `found`. */
static inline void walk(const k_scene *scene, const k_ray *rays, uint32_t count, const bool any) {
    walk_space *space = (walk_space *)scene->hierarchy;
    batch *b = &(batch){scene, space->tree->lines, rays, space, space->at_branches, space->at_leaves};
    for (uint32_t i = 0; i < count; i++)
        start_walker(b, i, any);
    space->unused_column = 0;
    for (uint32_t i = 0; i < count; i++) {
        walker *w = &space->walkers[i];
        if (any) {
            uint32_t blocker = *w->top = *space->columns[i];
            w->top += blocker != 0;
        }
        send(b, w);
    }
    while (b->end_at_branches > space->at_branches || b->end_at_leaves > space->at_leaves) {
        step_branches(b, any);
        if (2 * (b->end_at_leaves - space->at_leaves) >= b->end_at_branches - space->at_branches)
            step_leaves(b, any);
    }
}

WAVE_STEP void find_nearest(const k_scene *scene, const k_ray *rays, uint32_t count, k_hit *hits) {
    const walker *walkers = ((const walk_space *)scene->hierarchy)->walkers;
    for (uint32_t first = 0; first < count; first += MOST_WALKERS) {
        uint32_t taken = MIN(count - first, MOST_WALKERS);
        walk(scene, rays + first, taken, false);
        for (uint32_t i = 0; i < taken; i++)
            hits[first + i] = walkers[i].found.nearest;
    }
}

/* Each ray's worst k_obstacle_kind. */
WAVE_STEP void find_obstacles(const k_scene *scene, const k_ray *rays, uint32_t count, uint8_t *obstacles) {
    const walker *walkers = ((const walk_space *)scene->hierarchy)->walkers;
    for (uint32_t first = 0; first < count; first += MOST_WALKERS) {
        uint32_t taken = MIN(count - first, MOST_WALKERS);
        walk(scene, rays + first, taken, true);
        for (uint32_t i = 0; i < taken; i++)
            obstacles[first + i] = (uint8_t)walkers[i].found.worst;
    }
}

K_INLINE bool k_closest(const k_scene *scene, const k_ray *ray, k_hit *hit) {
    find_nearest(scene, ray, 1, hit);
    return hit->triangle != K_NONE;
}
