/* Most feet belong to legs, ledges and trim, which have much the same light on both sides. A trial cut along all of
 * them shows which ones close off an area, and the real cut follows only those and the feet of broad walls. */
#include "unwrap/parting.h"

/* In texels. An island narrower than this is only the underside of a thin wall. */
static const float LEAST_ROOM_AREA = 16, LEAST_ISLAND_WIDTH = 3, BROAD_WALL_WIDTH = 32;

/* What is left connected by a cut. */
typedef struct room {
    float area, wall_length;
    uint32_t neighbour; /* across a wall, or K_NONE */
    bool is_island;     /* it has one neighbour at most, and no border */
} room;

static bool apply_cut(const wall_set *walls, const foot_list *feet, placed_mesh *placed, surface *s, cut_mesh *cut,
                      arena *keep, arena *scratch, kiln_error *err) {
    if (!cut_along_feet(placed, s, walls, feet, keep, cut, err))
        return false;
    placed->geometry = &cut->geometry;
    if (!surface_build(placed, scratch, s, err))
        return false;
    for (uint32_t c = 0; c < 3 * s->triangle_count; c++)
        if (cut->feet[c] != K_NONE && s->edges[c] == EDGE_SMOOTH)
            s->edges[c] = s->edges[s->twins[c]] = EDGE_WALL;
    return true;
}

/* A room is numbered after its first triangle. */
static void flood_rooms(const surface *s, uint32_t *room_of, uint32_t *queue) {
    memset(room_of, 0xff, s->triangle_count * sizeof *room_of);
    for (uint32_t seed = 0; seed < s->triangle_count; seed++) {
        uint32_t count = 0;
        if (room_of[seed] == K_NONE)
            room_of[queue[count++] = seed] = seed;
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t c = 3 * queue[i]; c < 3 * queue[i] + 3; c++)
                if (s->edges[c] == EDGE_SMOOTH && room_of[s->twins[c] / 3] == K_NONE)
                    room_of[queue[count++] = s->twins[c] / 3] = seed;
    }
}

static void measure_rooms(const surface *s, const uint32_t *room_of, room *rooms) {
    for (uint32_t c = 0; c < 3 * s->triangle_count; c++) {
        room *r = &rooms[room_of[c / 3]];
        if (c == 3 * room_of[c / 3])
            *r = (room){.neighbour = K_NONE, .is_island = true};
        r->area += s->areas[c / 3] / 3;
        r->is_island &= s->edges[c] != EDGE_BORDER;
        if (s->edges[c] != EDGE_WALL)
            continue;
        r->wall_length += v3_length(v3_sub(s->points[s->corners[c]], s->points[s->corners[next_corner(c)]]));
        r->is_island &= r->neighbour == K_NONE || r->neighbour == room_of[s->twins[c] / 3];
        r->neighbour = room_of[s->twins[c] / 3];
    }
}

static bool deserves_chart(const room *r, float texel) {
    if (r->is_island)
        return r->area >= LEAST_ROOM_AREA * texel * texel && 2 * r->area >= LEAST_ISLAND_WIDTH * texel * r->wall_length;
    return r->wall_length >= 4 * sqrtf(LEAST_ROOM_AREA) * texel;
}

static bool keep_needed_feet(const wall_set *walls, placed_mesh placed, surface s, foot_list *feet, arena *memory,
                             kiln_error *err) {
    cut_mesh trial;
    if (!apply_cut(walls, feet, &placed, &s, &trial, memory, memory, err))
        return false;
    uint32_t *room_of = ARENA_NEW(memory, uint32_t, 2 * (size_t)s.triangle_count, err);
    room *rooms = ARENA_NEW(memory, room, s.triangle_count, err);
    bool *needed = ARENA_NEW(memory, bool, feet->count, err);
    if (!room_of || !rooms || !needed)
        return false;
    flood_rooms(&s, room_of, room_of + s.triangle_count);
    measure_rooms(&s, room_of, rooms);
    float texel = (float)(walls->texel / s.unit);
    for (uint32_t c = 0; c < 3 * s.triangle_count; c++) {
        if (s.edges[c] != EDGE_WALL || trial.feet[c] == K_NONE)
            continue;
        const room *near = &rooms[room_of[c / 3]], *far = &rooms[room_of[s.twins[c] / 3]];
        needed[trial.feet[c]] |= near == far ? feet->items[trial.feet[c]].wall_width >= BROAD_WALL_WIDTH * walls->texel
                                             : deserves_chart(near, texel) && deserves_chart(far, texel);
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < feet->count; i++)
        if (needed[i])
            feet->items[count++] = feet->items[i];
    feet->count = count;
    return true;
}

bool part_at_walls(const wall_set *walls, placed_mesh *placed, surface *s, cut_mesh *cut, arena *keep, arena *scratch,
                   kiln_error *err) {
    foot_list feet;
    arena trial = {0};
    bool ok = find_feet(walls, placed, s, scratch, &feet, err) &&
              (!feet.count || keep_needed_feet(walls, *placed, *s, &feet, &trial, err));
    arena_release(&trial);
    return ok && (!feet.count || apply_cut(walls, &feet, placed, s, cut, keep, scratch, err));
}
