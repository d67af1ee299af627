#include "export/engines/godot/probes/walls.h"

#include "base/vec3_array.h"
#include "export/engines/volume.h"
#include "runtime/probe_weights.h"

enum { MOST_TALLIED = 48 };
/* A wall may go on this far past the last sample that meets it. */
static const float UNSEEN_REACH = 0.4f;
/* The least of its weight that the runtime would leave a probe that sees a point. */
static const float CLEAR_VIEW = 0.8f;

typedef struct tally {
    uint32_t count;
    wall walls[MOST_TALLIED];
} tally;

bool wall_finder_start(wall_finder *finder, const kiln_probes *volume, arena *memory, kiln_error *err) {
    *finder = (wall_finder){volume, ARENA_NEW(memory, wall_list, volume->distance_map_count, err),
                            ARENA_NEW(memory, bool, volume->distance_map_count, err)};
    return finder->of_map && finder->is_listed;
}

/* Planes are compared within `box`. */
static void tally_add(tally *t, wall seen, bounds box) {
    for (wall *known = t->walls; known < t->walls + t->count; known++)
        if (planes_coincide(known->plane, seen.plane, box, SAME_WALL)) {
            known->seen = bounds_join(known->seen, seen.seen);
            known->votes += seen.votes;
            return;
        }
    if (t->count < MOST_TALLIED)
        t->walls[t->count++] = seen;
}

static void take_most_seen(tally *t, wall_list *list) {
    for (list->count = 0; t->count && list->count < MOST_WALLS;) {
        wall *best = t->walls;
        for (wall *other = t->walls; other < t->walls + t->count; other++)
            best = other->votes > best->votes ? other : best;
        list->walls[list->count++] = *best;
        *best = t->walls[--t->count];
    }
}

static void list_walls(const kiln_distance_map *map, wall_list *list) {
    tally t = {0};
    for (uint32_t i = 0; i < 6 * MAP_SIDE * MAP_SIDE; i++) {
        uint32_t face = i / (MAP_SIDE * MAP_SIDE), row = i / MAP_SIDE % MAP_SIDE, column = i % MAP_SIDE;
        kiln_surface_plane stored = map->planes[face][row][column];
        vec3 normal = v3(stored.normal[0], stored.normal[1], stored.normal[2]);
        vec3 direction = distance_map_direction(face, column, row);
        if (v3_dot(normal, direction) <= 0)
            continue;
        float distance = (float)stored.distance * (PLANE_NORMAL_UNIT / PLANE_DISTANCE_UNIT);
        vec3 hit = v3_scale(direction, distance / v3_dot(normal, direction));
        if (v3_length(hit) < PLANE_REACH)
            tally_add(&t, (wall){plane_through(v3_unit(normal), hit), bounds_around(hit, 0), 1},
                      bounds_around(hit, 0.5f));
    }
    take_most_seen(&t, list);
}

vec3 probe_place(const kiln_probes *volume, uint32_t probe) {
    return v3_add(grid_place(volume->grid.dims, probe), v3_from(volume->probes[probe].offset));
}

void walls_through(wall_finder *finder, const probes_around *around, bounds cell, wall_list *found) {
    tally t = {0};
    polytope solid;
    polytope_from_box(cell, &solid);
    bounds near = bounds_grown(cell, UNSEEN_REACH);
    for (const uint32_t *probe = around->probes; probe < around->probes + around->count; probe++) {
        uint32_t map = finder->volume->probes[*probe].distance_map;
        wall_list *list = &finder->of_map[map];
        if (!finder->is_listed[map])
            list_walls(&finder->volume->distance_maps[map], list);
        finder->is_listed[map] = true;
        vec3 from = probe_place(finder->volume, *probe);
        for (uint32_t i = 0; i < list->count; i++) {
            wall seen = list->walls[i];
            seen.plane.distance += v3_dot(seen.plane.normal, from);
            seen.seen = (bounds){v3_add(seen.seen.min, from), v3_add(seen.seen.max, from)};
            if (bounds_meet(&seen.seen, &near) && polytope_straddles(&solid, seen.plane, SAME_WALL / 2))
                tally_add(&t, seen, cell);
        }
    }
    take_most_seen(&t, found);
}

uint64_t probes_seeing(const kiln_probes *volume, const uint32_t *probes, uint32_t count, vec3 point) {
    uint64_t seeing = 0;
    for (uint32_t first = 0; first < count; first += CORNERS) {
        corner_set set = {0};
        for (uint32_t i = 0; i < CORNERS && first + i < count; i++) {
            set.index[i] = probes[first + i];
            set.weight[i] = volume->probes[set.index[i]].enabled;
            vec3 toward = v3_sub(point, probe_place(volume, set.index[i]));
            set.x[i] = toward.x, set.y[i] = toward.y, set.z[i] = toward.z;
        }
        map_taps taps;
        float weights[CORNERS];
        tap_maps(&taps, &set, volume, UINT8_MAX);
        weigh_by_taps(weights, &set, &taps, 0);
        for (uint32_t i = 0; i < CORNERS; i++)
            seeing |= (uint64_t)(weights[i] > CLEAR_VIEW) << (first + i);
    }
    return seeing;
}
