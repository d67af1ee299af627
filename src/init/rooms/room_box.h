/* The box that fits the room around a point. */
#pragma once

#include "init/rooms/seeds.h"

/* The share of a wall's thickness that a margin takes. The boxes of two rooms thus overlap in the middle of the wall
 * between them, and their cubes blend in a doorway. */
#define INTO_WALL 0.7f

/* In a frame of its own, which stands at `pivot` and is turned about Y so that its X runs along `across`. */
typedef struct room_box {
    vec3 pivot, across;
    float reach[6];  /* from the pivot to the walls, floor and ceiling: along -X, +X, -Y, +Y, -Z and +Z */
    float margin[6]; /* how much farther it may go and still end inside them */
    vec3 lookout;    /* a free point high in the room, not in that frame */
    bool is_roofed;
} room_box;

/* False where there is no room. */
bool fit_room_box(ray_caster *c, const room_seed *seed, room_box *box);

static inline vec3 room_direction(const room_box *box, vec3 local) {
    vec3 a = box->across;
    return v3(a.x * local.x - a.z * local.z, local.y, a.z * local.x + a.x * local.z);
}
static inline vec3 room_to_world(const room_box *box, vec3 local) {
    return v3_add(box->pivot, room_direction(box, local));
}
static inline vec3 room_from_world(const room_box *box, vec3 place) {
    vec3 a = box->across, p = v3_sub(place, box->pivot);
    return v3(a.x * p.x + a.z * p.z, p.y, a.x * p.z - a.z * p.x);
}

/* In its own frame. */
static inline bounds room_interior(const room_box *box) {
    const float *r = box->reach;
    return (bounds){v3(-r[0], -r[2], -r[4]), v3(r[1], r[3], r[5])};
}
static inline bounds room_with_margins(const room_box *box) {
    const float *m = box->margin;
    bounds inside = room_interior(box);
    return (bounds){v3_sub(inside.min, v3(m[0], m[2], m[4])), v3_add(inside.max, v3(m[1], m[3], m[5]))};
}

static inline vec3 room_size(const room_box *box) { return bounds_size(room_interior(box)); }
static inline float room_volume(const room_box *box) {
    vec3 size = room_size(box);
    return size.x * size.y * size.z;
}

/* The place at some shares of its width, height and depth. */
static inline vec3 room_point(const room_box *box, vec3 shares) {
    return room_to_world(box, v3_add(room_interior(box).min, v3_mul(room_size(box), shares)));
}

static inline bool room_holds(const room_box *box, vec3 place) {
    return bounds_hold(room_with_margins(box), bounds_around(room_from_world(box, place), 0));
}

/* Around the box and its margins, along the world's axes. */
bounds room_world_bounds(const room_box *box);
