/* Each seed that no room yet accounts for is grown into a box. That becomes a room if it adds enough to those
 * found so far. */
#include "init/rooms/rooms.h"

#include "scene/box_tree.h"

#include <stdlib.h>

enum { SIDE = 8, MOST_NEIGHBOURS = 32, ROOMS_PER_SEED = 4 };
/* These bound the time that a tangle of shapes can take. */
enum { LEAST_FITS = 256, SEEDS_PER_FIT = 16 };
static const float RETRY_DISTANCE = 1, LOWEST_SHAFT = 6;      /* metres */
static const float SMALLEST_WING = 1.5f, LARGEST_CLOSET = 12; /* square metres */
static const float LEAST_SEEN_SHARE = 0.7f, NEW_SHARE = 0.6f;

typedef struct seed_state {
    bool is_spent;
    uint8_t room_count;
    uint32_t rooms[ROOMS_PER_SEED]; /* the first whose boxes hold it */
} seed_state;

typedef struct search {
    ray_caster *caster;
    room_seed *seeds;
    uint32_t seed_count;
    seed_state *states;
    box_tree seed_tree, lamp_tree;
    room_list *rooms;
} search;

static bool index_places(search *s, arena *scratch, kiln_error *err) {
    const world *w = s->caster->scene;
    bounds *seeds = ARENA_NEW(scratch, bounds, s->seed_count, err),
           *lamps = ARENA_NEW(scratch, bounds, w->lamp_count, err);
    if (!seeds || !lamps || !(s->states = ARENA_NEW(scratch, seed_state, s->seed_count, err)))
        return false;
    for (uint32_t i = 0; i < s->seed_count; i++)
        seeds[i] = bounds_around(s->seeds[i].place, 0);
    for (uint32_t i = 0; i < w->lamp_count; i++)
        lamps[i] = bounds_around(in_metres(s->caster, w->lamps[i].position), 0);
    return box_tree_build(seeds, s->seed_count, scratch, &s->seed_tree, err) &&
           box_tree_build(lamps, w->lamp_count, scratch, &s->lamp_tree, err);
}

/* A seed that the box holds but that is out of sight may lie in a room within the room. */
static void spend_seeds_in(search *s, const room_box *box, const room *owner) {
    bounds around = room_world_bounds(box);
    for (uint32_t cursor = 0, i; box_tree_next(&s->seed_tree, around, &cursor, &i);) {
        if (!room_holds(box, s->seeds[i].place))
            continue;
        seed_state *state = &s->states[i];
        if (owner && state->room_count < ROOMS_PER_SEED)
            state->rooms[state->room_count++] = (uint32_t)(owner - s->rooms->items);
        state->is_spent = state->is_spent || can_see(s->caster, box->lookout, s->seeds[i].place);
    }
}

/* A fit that fails from one place may succeed from a little farther on. */
static void spend_seeds_near(search *s, vec3 place) {
    for (uint32_t cursor = 0, i; box_tree_next(&s->seed_tree, bounds_around(place, RETRY_DISTANCE), &cursor, &i);)
        s->states[i].is_spent = s->states[i].is_spent || can_see(s->caster, place, s->seeds[i].place);
}

typedef struct neighbours {
    uint32_t count;
    room *items[MOST_NEIGHBOURS];
} neighbours;

static void add_neighbour(neighbours *found, room *other, bounds own) {
    for (uint32_t k = 0; k < found->count; k++)
        if (found->items[k] == other)
            return;
    bounds others = room_world_bounds(&other->box);
    if (found->count < MOST_NEIGHBOURS && bounds_meet(&own, &others))
        found->items[found->count++] = other;
}

/* Rooms are known by the seeds that they hold, which saves comparing each with all. */
static neighbours neighbours_of(const search *s, const room_box *box) {
    neighbours found = {0};
    bounds own = room_world_bounds(box), around = bounds_grown(own, room_size(box).y);
    for (uint32_t cursor = 0, i; box_tree_next(&s->seed_tree, around, &cursor, &i);)
        for (uint32_t k = 0; k < s->states[i].room_count; k++)
            add_neighbour(&found, &s->rooms->items[s->states[i].rooms[k]], own);
    return found;
}

/* Shares of a box's floor plan. */
typedef struct coverage {
    float seen;            /* from its own lookout, and under its roof; the others are parts of this */
    float outside, hidden; /* in no room's box, or only in those of rooms that do not see there */
} coverage;

/* The highest point above a spot of the floor that the lookout sees. */
static bool find_seen_point(ray_caster *c, const room_box *box, float across, float along, vec3 *point) {
    static const float HEIGHTS[] = {0.8f, 0.45f, 0.2f};
    for (size_t i = 0; i < COUNT_OF(HEIGHTS); i++) {
        *point = room_point(box, v3(across, HEIGHTS[i], along));
        if (can_see(c, box->lookout, *point))
            return !box->is_roofed || has_roof(c, *point);
    }
    return false;
}

static coverage measure_coverage(ray_caster *c, const room_box *box, const neighbours *near) {
    const float each = 1.0f / (SIDE * SIDE);
    coverage shares = {0};
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t column = i % SIDE, row = i / SIDE;
        vec3 point;
        if (!find_seen_point(c, box, ((float)column + 0.5f) / SIDE, ((float)row + 0.5f) / SIDE, &point))
            continue;
        bool is_held = false, is_served = false;
        for (uint32_t k = 0; !is_served && k < near->count; k++) {
            const room *other = near->items[k];
            if (room_holds(&other->box, point)) {
                is_held = true;
                is_served = can_see(c, other->box.lookout, point) || can_see(c, other->view.place, point);
            }
        }
        shares.seen += each;
        shares.outside += is_held ? 0 : each;
        shares.hidden += is_held && !is_served ? each : 0;
    }
    return shares;
}

static bool holds_lamp(const search *s, const room_box *box) {
    bounds around = room_world_bounds(box);
    for (uint32_t cursor = 0, i; box_tree_next(&s->lamp_tree, around, &cursor, &i);) {
        const k_lamp *lamp = &s->caster->scene->lamps[i];
        vec3 place = in_metres(s->caster, lamp->position);
        if (lamp->kind != K_LAMP_DIRECTIONAL && room_holds(box, place) && can_see(s->caster, box->lookout, place))
            return true;
    }
    return false;
}

/* From inside, a solid or the space behind a wall looks like a room that faces outward. Such a room has light. */
static bool is_void(const room *r) {
    const outlook *seen = &r->view.seen;
    vec3 size = room_size(&r->box);
    bool is_cavity = seen->floor_backs > 0.6f || minf(size.x, size.z) < 2 * NARROWEST_ROOM;
    /* A closet may well be made of partitions that face the room around it. */
    bool is_behind = seen->wall_backs > (is_cavity ? 0.3f : size.x * size.z > LARGEST_CLOSET ? 0.55f : 0.85f);
    bool is_shaft = size.y > maxf(LOWEST_SHAFT, 2 * minf(size.x, size.z));
    return (is_behind || is_shaft) && !r->is_lit;
}

/* Whether a room found earlier is but a part of this one, seen from much the same point. */
static bool is_superseded(const search *s, const room *earlier, const room *r) {
    vec3 size = room_size(&r->box);
    return bounds_hold(bounds_grown(room_world_bounds(&r->box), NARROWEST_ROOM / 2),
                       room_world_bounds(&earlier->box)) &&
           v3_length(v3_sub(earlier->view.place, r->view.place)) < minf(size.x, size.z) / 4 &&
           can_see(s->caster, earlier->view.place, r->view.place);
}

static bool add_room(search *s, const room *r, const neighbours *near, arena *memory, kiln_error *err) {
    room *place = NULL;
    for (uint32_t k = 0; !place && k < near->count; k++)
        place = is_superseded(s, near->items[k], r) ? near->items[k] : NULL;
    if (!place && !(place = ARENA_APPEND(memory, s->rooms->items, s->rooms->count, err)))
        return false;
    *place = *r;
    spend_seeds_in(s, &r->box, place);
    return true;
}

static bool try_seed(search *s, const room_seed *seed, arena *memory, kiln_error *err) {
    room r = {0};
    neighbours near = {0};
    coverage c = {0};
    if (fit_room_box(s->caster, seed, &r.box)) {
        near = neighbours_of(s, &r.box);
        c = measure_coverage(s->caster, &r.box, &near);
    }
    if (c.seen < LEAST_SEEN_SHARE) {
        spend_seeds_near(s, seed->place);
        return true;
    }
    vec3 size = room_size(&r.box);
    if (c.outside + c.hidden >= NEW_SHARE * c.seen || c.outside * size.x * size.z >= SMALLEST_WING) {
        r.view = vantage_in_room(s->caster, &r.box);
        r.is_lit = r.view.seen.light > 0 || holds_lamp(s, &r.box);
        if (!is_void(&r))
            return add_room(s, &r, &near, memory, err);
    }
    spend_seeds_in(s, &r.box, NULL);
    return true;
}

/* Volumes that differ only by rounding count as equal, so that like rooms come in the order of their places. */
static int by_size(const void *a, const void *b) {
    const room *first = a, *second = b;
    vec3 apart = v3_sub(first->view.place, second->view.place);
    const float keys[] = {roundf(room_volume(&second->box)) - roundf(room_volume(&first->box)), apart.x, apart.z,
                          apart.y};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i] != 0)
            return keys[i] < 0 ? -1 : 1;
    return 0;
}

static bool find_nesting(room_list *rooms, arena *scratch, kiln_error *err) {
    bounds *boxes = ARENA_NEW(scratch, bounds, rooms->count, err);
    for (uint32_t i = 0; boxes && i < rooms->count; i++)
        boxes[i] = room_world_bounds(&rooms->items[i].box);
    box_tree tree;
    if (!boxes || !box_tree_build(boxes, rooms->count, scratch, &tree, err))
        return false;
    for (room *r = rooms->items; r < rooms->items + rooms->count; r++) {
        bounds middle = bounds_around(r->view.place, NARROWEST_ROOM);
        middle.min.y = middle.max.y = r->view.place.y;
        for (uint32_t cursor = 0, i; box_tree_next(&tree, middle, &cursor, &i);)
            if (room_volume(&rooms->items[i].box) > 3 * room_volume(&r->box))
                r->nesting = MAX(r->nesting, rooms->items[i].nesting + 1);
    }
    return true;
}

bool find_rooms(ray_caster *c, arena *memory, room_list *rooms, kiln_error *err) {
    arena scratch = {0};
    search s = {c, .rooms = rooms};
    *rooms = (room_list){0};
    bool ok = find_room_seeds(c, &scratch, &s.seeds, &s.seed_count, err) && index_places(&s, &scratch, err);
    for (uint32_t i = 0, fits_left = LEAST_FITS + s.seed_count / SEEDS_PER_FIT; ok && fits_left && i < s.seed_count;
         i++)
        if (!s.states[i].is_spent) {
            ok = try_seed(&s, &s.seeds[i], memory, err) && !c->failed;
            fits_left--;
        }
    if (ok && rooms->count) {
        qsort(rooms->items, rooms->count, sizeof *rooms->items, by_size);
        ok = find_nesting(rooms, &scratch, err);
    }
    arena_release(&scratch);
    return ok;
}
