/* Each face of the box is moved to where a grid of parallel rays, as wide as the box, is stopped. A few passes let the
 * box grow from a point to the whole room. A wall is told from furniture by reaching the ceiling, which it does even
 * above a door or a window. */
#include "init/rooms/room_box.h"

#include "base/sort.h"

enum { GRID = 8, GRID_RAYS = GRID * GRID, PASSES = 3, TURN_RAYS = 32, MARCH_STEPS = 48, FLOOR = 2, CEILING = 3 };

/* Metres. */
static const float PLANE_DEPTH = 0.06f, DEEPEST_RECESS = 1, WIDEST_SKYLIGHT = 2, LOWEST_EAVES = 0.5f, THICKEST_WALL = 1;
static const float THIN_WALL_MARGIN = 0.02f, THIN_FLOOR_MARGIN = 0.1f, LOOSE_MARGIN = 0.25f;
/* Shares of a face's rays. */
static const float WALL_SHARE = 0.24f, FLOOR_SHARE = 0.4f, RECESS_SHARE = 0.09f, STOPPED_SHARE = 0.75f,
                   OPEN_SHARE = 0.6f;
static const float SQUARE_COSINE = 0.95f;
static const float WIDEST_COURTYARD = 6; /* times its height */

typedef struct fitting {
    ray_caster *caster;
    room_box *box; /* its pivot is its lookout throughout */
    bool is_open[6], is_last_pass;
} fitting;

static vec3 face_direction(const room_box *box, uint32_t face) {
    return v3_scale(room_direction(box, v3(face / 2 == 0, face / 2 == 1, face / 2 == 2)), face % 2 ? 1 : -1);
}

/* The way that most of the walls around run, within 45 degrees of +X. */
static vec3 find_turn(ray_caster *c, vec3 place) {
    k_cast rays[TURN_RAYS];
    k_cast_hit hits[TURN_RAYS];
    for (uint32_t i = 0; i < TURN_RAYS; i++)
        rays[i] = ray_toward(c, place, level_direction(i, TURN_RAYS));
    cast_rays(c, rays, TURN_RAYS, hits);
    vec3 votes[TURN_RAYS], best = v3(TURN_RAYS / 4.0f, 0, 0); /* at four times the angle, where all four walls agree */
    for (uint32_t i = 0; i < TURN_RAYS; i++) {
        vec3 normal = octahedral_unpack(hits[i].face_normal);
        float angle = 4 * atan2f(normal.z, normal.x);
        votes[i] = is_miss(hits[i]) || fabsf(normal.y) > 0.9f ? v3_all(0) : v3(cosf(angle), 0, sinf(angle));
    }
    for (uint32_t i = 0; i < TURN_RAYS; i++) {
        vec3 sum = {0};
        for (uint32_t k = 0; k < TURN_RAYS; k++)
            sum = v3_madd(sum, votes[k], v3_dot(votes[i], votes[k]) > 0.999f);
        best = v3_length(sum) > v3_length(best) ? sum : best;
    }
    float angle = atan2f(best.z, best.x) / 4;
    return fabsf(angle) < 1e-3f ? v3(1, 0, 0) : v3(cosf(angle), 0, sinf(angle));
}

static float march_distance(uint32_t step) { return 0.25f * (float)(step + 1) * powf(1.06f, (float)step); }

/* How far the roof goes toward a wall, which is all the way unless the sky lies between. */
static float roofed_reach(const fitting *f, vec3 from, vec3 direction, float wall) {
    from.y = f->box->pivot.y - maxf(f->box->reach[FLOOR] - LOWEST_EAVES, 0);
    float reach = 0;
    for (uint32_t step = 0; step < MARCH_STEPS; step++) {
        float distance = march_distance(step);
        if (distance >= wall)
            return wall;
        if (has_roof(f->caster, v3_madd(from, direction, distance)))
            reach = distance;
        else if (distance > reach + WIDEST_SKYLIGHT)
            break;
    }
    return reach;
}

/* A fan of three rays, so that one through a doorway does not count. */
static float cautious_reach(const fitting *f, uint32_t face) {
    vec3 ahead = face_direction(f->box, face), aside = v3(ahead.z, 0, -ahead.x);
    float reach = INFINITY;
    for (int i = -1; i <= 1; i++) {
        k_cast ray = ray_toward(f->caster, f->box->pivot, v3_unit(v3_madd(ahead, aside, 0.2f * (float)i)));
        reach = minf(cast_ray(f->caster, ray).distance * v3_dot(ray.direction, ahead), reach);
    }
    if (f->box->is_roofed)
        return roofed_reach(f, f->box->pivot, ahead, reach);
    return isfinite(reach) ? reach : NARROWEST_ROOM;
}

/* Moves the pivot to the middle of the box, and above the furniture. It never goes through a doorway or into one. */
static void centre_pivot(const fitting *f) {
    room_box *box = f->box;
    vec3 wanted = room_point(box, v3(0.48f, 0.75f, 0.52f)); /* off the seams that a symmetric room has */
    vec3 above = room_point(box, v3(0.48f, 0.94f, 0.52f));
    if (!box->is_roofed)
        wanted.y = above.y = box->pivot.y;
    if (!can_see(f->caster, box->pivot, v3_mix(box->pivot, wanted, 1.05f)) || !can_see(f->caster, box->pivot, above) ||
        has_roof(f->caster, wanted) != box->is_roofed)
        return;
    for (uint32_t face = 0; face < 6; face++)
        box->reach[face] -= v3_dot(v3_sub(wanted, box->pivot), face_direction(box, face));
    box->lookout = box->pivot = wanted;
}

/* Points across the box, in a plane through its pivot, that the pivot sees. */
typedef struct section {
    uint32_t count, columns;
    float spacing; /* the wider of the two */
    vec3 points[GRID_RAYS];
    bool is_top[GRID_RAYS]; /* the highest in its column */
} section;

static section section_across(const fitting *f, uint32_t axis) {
    const room_box *box = f->box;
    bounds inside = room_interior(box);
    vec3 points[GRID_RAYS], in_plane = v3(axis != 0, axis != 1, axis != 2);
    k_cast rays[GRID_RAYS];
    k_cast_hit hits[GRID_RAYS];
    for (uint32_t i = 0; i < GRID_RAYS; i++) {
        uint32_t column = i / GRID, row = i % GRID;
        float along = ((float)column + 0.5f) / GRID, up = 1 - ((float)row + 0.4f) / GRID;
        vec3 shares = axis == 1 ? v3(along, 0, up) : v3(along, up, along);
        points[i] = room_to_world(box, v3_mul(v3_add(inside.min, v3_mul(bounds_size(inside), shares)), in_plane));
        rays[i] = ray_between(box->pivot, points[i]);
    }
    cast_rays(f->caster, rays, GRID_RAYS, hits);
    section s = {.spacing = v3_largest(v3_mul(bounds_size(inside), in_plane)) / GRID};
    for (uint32_t i = 0, last_column = GRID; i < GRID_RAYS; i++)
        if (is_miss(hits[i])) {
            s.is_top[s.count] = i / GRID != last_column;
            s.columns += s.is_top[s.count];
            s.points[s.count++] = points[i];
            last_column = i / GRID;
        }
    return s;
}

/* The rays from a section toward one face. */
typedef struct volley {
    const section *from;
    vec3 direction;
    k_cast_hit hits[GRID_RAYS];
    float sorted[GRID_RAYS]; /* distances */
} volley;

/* The cosine at which a ray meets its surface. */
static float squareness(const volley *v, uint32_t ray) {
    return fabsf(v3_dot(octahedral_unpack(v->hits[ray].face_normal), v->direction));
}

/* The square hits from one distance to a little beyond it. */
typedef struct plane_hits {
    float near, far, share, top_share;
} plane_hits;

static bool is_on(plane_hits plane, float distance) { return distance >= plane.near && distance <= plane.far; }

static plane_hits plane_from(const volley *v, float near) {
    plane_hits plane = {near, near};
    for (uint32_t i = 0; i < v->from->count; i++) {
        float distance = v->hits[i].distance;
        if (distance >= near && distance <= near + PLANE_DEPTH && squareness(v, i) > SQUARE_COSINE) {
            plane.far = maxf(distance, plane.far);
            plane.share++;
            plane.top_share += v->from->is_top[i];
        }
    }
    plane.share /= (float)v->from->count;
    plane.top_share /= (float)v->from->columns;
    return plane;
}

/* The nearest wall, floor or ceiling; or what it steps back to, as a chimney breast does, or a bed to the floor. */
static plane_hits find_plane(const volley *v, bool is_wall) {
    plane_hits found = {0};
    float limit = INFINITY, least = is_wall ? WALL_SHARE : FLOOR_SHARE;
    for (uint32_t i = 0; i < v->from->count && v->sorted[i] < limit; i++) {
        if (found.share > 0 && v->sorted[i] <= found.far)
            continue;
        plane_hits plane = plane_from(v, v->sorted[i]);
        if (plane.share >= least && (!is_wall || plane.top_share >= least)) {
            found = plane;
            limit = minf(plane.near + DEEPEST_RECESS, limit);
            least = RECESS_SHARE;
        }
    }
    return found;
}

/* For a cluttered floor, a curved wall or a pitched roof: where most rays have stopped, and on to the end of that
 * surface. */
static float find_far_end(const volley *v) {
    uint32_t count = v->from->count;
    float end = count ? v->sorted[0] : INFINITY, step = 0;
    for (uint32_t i = 1; i < count && isfinite(end); i++) {
        float gap = v->sorted[i] - end;
        if ((float)i > STOPPED_SHARE * (float)count && gap > maxf(0.1f * end + 0.3f, 1.5f * step))
            break;
        step = gap > PLANE_DEPTH ? minf(gap, DEEPEST_RECESS) : step;
        end = v->sorted[i];
    }
    return end;
}

/* How much farther a slope may go between two rays, as to the ridge of a roof. */
static float slope_beyond(const volley *v, float end) {
    float cosine = 1;
    for (uint32_t i = 0; i < v->from->count; i++)
        if (v->hits[i].distance == end)
            cosine = maxf(squareness(v, i), 0.1f);
    return minf(sqrtf(maxf(1 - squared(cosine), 0)) / cosine * v->from->spacing / 2, DEEPEST_RECESS);
}

/* A surface has thickness where the next one behind it is seen from the back. */
static float margin_behind(const fitting *f, const volley *v, plane_hits plane, bool is_wall) {
    const float skip = 0.004f, thin = is_wall ? THIN_WALL_MARGIN : THIN_FLOOR_MARGIN;
    k_cast rays[GRID_RAYS];
    k_cast_hit hits[GRID_RAYS];
    float starts[GRID_RAYS], margins[GRID_RAYS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < v->from->count; i++)
        if (is_on(plane, v->hits[i].distance)) {
            starts[count] = v->hits[i].distance + skip;
            rays[count] =
                (k_cast){v3_madd(v->from->points[i], v->direction, starts[count]), THICKEST_WALL, v->direction};
            count++;
        }
    cast_rays(f->caster, rays, count, hits);
    for (uint32_t i = 0; i < count; i++) {
        float within = INTO_WALL * (starts[i] + hits[i].distance - plane.far);
        margins[i] = hits[i].backface ? within : minf(within, thin);
    }
    qsort(margins, count, sizeof *margins, compare_floats);
    return maxf(margins[count / 3], THIN_WALL_MARGIN);
}

/* At three places across the section, as a gallery is roofed along its sides alone. */
static float least_roofed_reach(const fitting *f, const volley *v, float wall) {
    float reach = wall;
    for (uint32_t i = 0; i < 3; i++) {
        vec3 from = v->from->count ? v->from->points[(2 * i + 1) * v->from->count / 6] : f->box->pivot;
        reach = roofed_reach(f, from, v->direction, reach);
    }
    return reach;
}

/* How high above the pivot three of a courtyard's walls go. */
static float walled_height(const fitting *f) {
    float height = 0;
    for (uint32_t step = 0; step < MARCH_STEPS; step++) {
        vec3 from = v3_madd(f->box->pivot, v3(0, 1, 0), march_distance(step));
        if (from.y > f->caster->limits.max.y)
            break;
        uint32_t walls = 0;
        for (uint32_t face = 0; face < 6; face++) {
            k_cast ray = {from, f->box->reach[face] + DEEPEST_RECESS, face_direction(f->box, face)};
            walls += face / 2 != 1 && !is_miss(cast_ray(f->caster, ray));
        }
        height = walls >= 3 ? march_distance(step) : height;
    }
    return height;
}

static void fit_face(fitting *f, const section *from, uint32_t face) {
    room_box *box = f->box;
    volley v = {from, face_direction(box, face)};
    k_cast rays[GRID_RAYS];
    for (uint32_t i = 0; i < from->count; i++)
        rays[i] = ray_toward(f->caster, from->points[i], v.direction);
    cast_rays(f->caster, rays, from->count, v.hits);
    for (uint32_t i = 0; i < from->count; i++)
        v.sorted[i] = v.hits[i].distance;
    qsort(v.sorted, from->count, sizeof *v.sorted, compare_floats);

    bool is_wall = face / 2 != 1;
    plane_hits plane = find_plane(&v, is_wall);
    float stop = plane.share > 0 ? plane.far : find_far_end(&v);
    if (plane.share == 0 && isfinite(stop)) {
        plane = plane_from(&v, stop - PLANE_DEPTH / 2);
        stop += slope_beyond(&v, stop);
    }
    float reach = stop;
    if (is_wall && box->is_roofed)
        reach = least_roofed_reach(f, &v, stop);
    else if (!isfinite(stop))
        reach = face == CEILING && !box->is_roofed ? walled_height(f) : box->reach[face];
    box->reach[face] = reach;
    f->is_open[face] = reach != stop;
    bool is_flat = plane.share > 0 && stop < plane.far + PLANE_DEPTH && !f->is_open[face];
    box->margin[face] = is_flat && f->is_last_pass ? margin_behind(f, &v, plane, is_wall) : LOOSE_MARGIN;
}

static uint32_t count_open_walls(const fitting *f) {
    return (uint32_t)f->is_open[0] + f->is_open[1] + f->is_open[4] + f->is_open[5];
}

static bool is_room(const fitting *f) {
    vec3 size = room_size(f->box);
    if (size.y < LOWEST_ROOM || minf(size.x, size.z) < NARROWEST_ROOM)
        return false;
    if (f->box->is_roofed)
        return count_open_walls(f) <= (minf(size.x, size.z) >= 2 * NARROWEST_ROOM ? 2 : 0);
    return !count_open_walls(f) && minf(size.x, size.z) <= WIDEST_COURTYARD * size.y;
}

bool fit_room_box(ray_caster *c, const room_seed *seed, room_box *box) {
    *box = (room_box){seed->place, find_turn(c, seed->place), .lookout = seed->place,
                      .is_roofed = isfinite(seed->ceiling)};
    fitting f = {c, box};
    box->reach[FLOOR] = seed->place.y - seed->floor;
    box->reach[CEILING] = box->is_roofed ? seed->ceiling - seed->place.y : LOOSE_MARGIN;
    for (uint32_t face = 0; face < 6; face++)
        if (face / 2 != 1)
            box->reach[face] = cautious_reach(&f, face);
    for (uint32_t pass = 0; pass < PASSES; pass++) {
        static const uint32_t AXES[] = {0, 2, 1};
        f.is_last_pass = pass == PASSES - 1;
        centre_pivot(&f);
        for (uint32_t i = 0; i < 3; i++) {
            section across = section_across(&f, AXES[i]);
            /* From within a doorway no ray would find the wall that it is in. */
            if (f.is_last_pass && AXES[i] != 1 && (float)across.columns < OPEN_SHARE * GRID)
                return false;
            fit_face(&f, &across, 2 * AXES[i]);
            fit_face(&f, &across, 2 * AXES[i] + 1);
        }
        if (maxf(room_size(box).x, room_size(box).z) < NARROWEST_ROOM)
            break;
    }
    return is_room(&f);
}

bounds room_world_bounds(const room_box *box) {
    bounds own = room_with_margins(box), placed = bounds_none();
    for (int k = 0; k < 8; k++) {
        vec3 corner = v3((k & 1 ? own.max : own.min).x, (k & 2 ? own.max : own.min).y, (k & 4 ? own.max : own.min).z);
        placed = bounds_with(placed, room_to_world(box, corner));
    }
    return placed;
}
