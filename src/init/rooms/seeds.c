#include "init/rooms/seeds.h"

#include "base/sort.h"
#include "kernel/sampler.h"
#include "scene/mesh_set.h"
#include "unwrap/surface.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 1 << 18, FEW_SAMPLES = 1 << 11, MOST_COPIED_TRIANGLES = 1 << 20, BATCH = 4096, LEVEL_RAYS = 8 };
/* Metres, and square metres. A vast triangle need not be covered to be found. */
static const float SPACING = 0.8f, OFF_WALL = 0.3f, EYE_HEIGHT = 1.5f, MOST_AREA = 64;

static const float USUAL_ROOM = 3, TALLEST_ROOM = 80;

typedef struct sowing {
    ray_caster *caster;
    uint32_t most_samples;
    mesh_set meshes;
    double area;   /* of the walls so far */
    float spacing; /* 0 while they are only measured */
    uint64_t *cells;
    uint32_t cell_mask, count, capacity;
    room_seed *seeds;
} sowing;

/* A cell of the lattice keeps a point for each way that a wall may face, as a thin wall has a room on either side. */
static bool claim_cell(sowing *s, vec3 place, vec3 normal) {
    vec3 at = v3_scale(v3_sub(place, s->caster->limits.min), 1 / s->spacing);
    uint64_t key = 4 + (fabsf(normal.x) > fabsf(normal.z) ? normal.x > 0 : 2u + (normal.z > 0));
    for (uint32_t axis = 0; axis < 3; axis++)
        key = key << 20 | ((uint64_t)minf(v3_axis(at, axis), 1e18f) & 0xfffff);
    uint32_t slot = k_hash_pair(k_scatter_bits((uint32_t)key), (uint32_t)(key >> 32)) & s->cell_mask;
    while (s->cells[slot] && s->cells[slot] != key)
        slot = (slot + 1) & s->cell_mask;
    bool is_new = !s->cells[slot];
    s->cells[slot] = key;
    return is_new;
}

static void sow_beside(sowing *s, const placed_triangle *wall, uint32_t sample) {
    float u = k_unit_float(k_hash_pair(sample, 1)), v = k_unit_float(k_hash_pair(sample, 2));
    if (u + v > 1)
        u = 1 - u, v = 1 - v;
    vec3 on_wall = in_metres(s->caster, v3_madd(v3_madd(wall->corner, wall->edges[0], u), wall->edges[1], v));
    float off_wall = OFF_WALL * (0.7f + 0.6f * k_unit_float(k_hash_pair(sample, 3))); /* never a wall's thickness */
    for (int side = 0; side < 2 && s->count < s->capacity; side++) {
        vec3 normal = side ? v3_neg(wall->normal) : wall->normal, place = v3_madd(on_wall, normal, off_wall);
        if (bounds_hold(s->caster->limits, (bounds){place, place}) && claim_cell(s, place, normal)) {
            s->seeds[s->count] = (room_seed){place, .number = s->count};
            s->count++;
        }
    }
}

/* The copies of a much repeated mesh each take a share of its triangles. */
static void sow_part(sowing *s, uint32_t number) {
    const world *w = s->caster->scene;
    const world_part *part = &w->parts[number];
    uint64_t count = part->geometry->triangle_count, uses = s->meshes.uses[s->meshes.of_part[number]];
    uint64_t stride = MIN(uses, 1 + uses * count / MOST_COPIED_TRIANGLES);
    placed_mesh placed = place_mesh(part->geometry, &part->placement);
    double each = (double)s->spacing * s->spacing;
    for (uint64_t i = number % stride; i < count; i += stride) {
        placed_triangle t = place_triangle(&placed, (uint32_t)i, w->origin);
        if (!(t.area > 0) || !is_upright(t.normal))
            continue;
        double before = s->area;
        s->area += fmin(t.area * (double)stride / squared(s->caster->metre), MOST_AREA);
        if (each > 0)
            for (uint32_t sample = (uint32_t)(before / each); sample < (uint32_t)(s->area / each); sample++)
                sow_beside(s, &t, sample);
    }
}

static void sow_parts(sowing *s) {
    const world *w = s->caster->scene;
    s->area = 0;
    for (uint32_t i = 0; i < w->part_count; i++)
        if (part_is_traced(&w->parts[i]) && !w->parts[i].is_sky)
            sow_part(s, i);
}

static bool sow(sowing *s, arena *memory, arena *scratch, kiln_error *err) {
    if (!mesh_set_of(s->caster->scene, scratch, &s->meshes, err))
        return false;
    sow_parts(s);
    s->spacing = maxf(SPACING, (float)sqrt(s->area / s->most_samples));
    s->capacity = 2 * (uint32_t)(s->area / squared(s->spacing) + 1);
    while (s->cell_mask < 2 * s->capacity)
        s->cell_mask = 2 * s->cell_mask + 1;
    s->cells = ARENA_NEW(scratch, uint64_t, (size_t)s->cell_mask + 1, err);
    s->seeds = s->cells ? ARENA_NEW(memory, room_seed, s->capacity, err) : NULL;
    if (s->seeds)
        sow_parts(s);
    return s->seeds != NULL;
}

/* Each of these moves the seeds that pass to the front, and counts them. */
static uint32_t keep_with_headroom(ray_caster *c, room_seed *seeds, uint32_t count, k_cast *rays, k_cast_hit *hits) {
    for (uint32_t i = 0; i < 2 * count; i++)
        rays[i] = ray_toward(c, seeds[i / 2].place, v3(0, i % 2 ? 1 : -1, 0));
    cast_rays(c, rays, 2 * (size_t)count, hits);
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        room_seed seed = seeds[i];
        seed.floor = seed.place.y - minf(hits[2 * i].distance, rays[2 * i].reach);
        seed.ceiling = seed.place.y + hits[2 * i + 1].distance;
        float height = seed.ceiling - seed.floor;
        seed.place.y = seed.floor + (isfinite(height) ? 0.75f * height : EYE_HEIGHT);
        /* A room may lack a floor, but the underside of the ground is no ceiling. */
        if (height >= LOWEST_ROOM && (!is_miss(hits[2 * i]) || (isfinite(height) && !hits[2 * i + 1].backface)))
            seeds[kept++] = seed;
    }
    return kept;
}

static uint32_t keep_among_walls(ray_caster *c, room_seed *seeds, uint32_t count, k_cast *rays, k_cast_hit *hits) {
    for (uint32_t i = 0; i < LEVEL_RAYS * count; i++)
        rays[i] = ray_toward(c, seeds[i / LEVEL_RAYS].place, level_direction(i % LEVEL_RAYS, LEVEL_RAYS));
    cast_rays(c, rays, LEVEL_RAYS * (size_t)count, hits);
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const k_cast_hit *around = hits + LEVEL_RAYS * i;
        room_seed seed = seeds[i];
        uint32_t walls = 0, backs = 0;
        float clearance = seed.width = INFINITY;
        for (uint32_t k = 0; k < LEVEL_RAYS; k++) {
            bool is_met = !is_miss(around[k]);
            walls += is_met && (isfinite(seed.ceiling) || is_upright(octahedral_unpack(around[k].face_normal)));
            clearance = minf(around[k].distance, clearance);
            backs += is_met && around[k].backface;
            seed.width = minf(around[k].distance + around[(k + LEVEL_RAYS / 2) % LEVEL_RAYS].distance, seed.width);
        }
        float least_width = backs > LEVEL_RAYS / 2 ? 2 * NARROWEST_ROOM : NARROWEST_ROOM; /* or it is inside a wall */
        if (walls >= (isfinite(seed.ceiling) ? 5 : 7) && seed.width >= least_width && clearance > OFF_WALL / 8)
            seeds[kept++] = seed;
    }
    return kept;
}

static int by_promise(const void *a, const void *b) {
    const room_seed *first = a, *second = b;
    if (!isfinite(first->ceiling) != !isfinite(second->ceiling))
        return isfinite(first->ceiling) ? -1 : 1;
    if (first->width != second->width)
        return first->width > second->width ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static bool find_seeds(ray_caster *c, uint32_t most_samples, arena *memory, room_seed **seeds, uint32_t *count,
                       kiln_error *err) {
    arena scratch = {0};
    sowing s = {c, most_samples};
    k_cast *rays = sow(&s, memory, &scratch, err) ? ARENA_NEW(&scratch, k_cast, (size_t)BATCH * LEVEL_RAYS, err) : NULL;
    k_cast_hit *hits = rays ? ARENA_NEW(&scratch, k_cast_hit, (size_t)BATCH * LEVEL_RAYS, err) : NULL;
    *seeds = s.seeds;
    *count = 0;
    for (uint32_t first = 0; hits && first < s.count; first += BATCH) {
        room_seed *batch = s.seeds + first;
        uint32_t kept = keep_with_headroom(c, batch, MIN(s.count - first, BATCH), rays, hits);
        kept = keep_among_walls(c, batch, kept, rays, hits);
        memmove(s.seeds + *count, batch, kept * sizeof *batch);
        *count += kept;
    }
    if (*count)
        qsort(s.seeds, *count, sizeof *s.seeds, by_promise);
    arena_release(&scratch);
    return hits && !c->failed;
}

bool find_room_seeds(ray_caster *c, arena *memory, room_seed **seeds, uint32_t *count, kiln_error *err) {
    return find_seeds(c, MOST_SAMPLES, memory, seeds, count, err);
}

bool guess_metre(ray_caster *c, kiln_error *err) {
    if (bounds_size(c->detail).y < TALLEST_ROOM)
        return true;
    arena scratch = {0};
    room_seed *seeds;
    uint32_t count, roofed = 0;
    float heights[FEW_SAMPLES / 16];
    bool ok = find_seeds(c, FEW_SAMPLES, &scratch, &seeds, &count, err);
    for (; ok && roofed < MIN((count + 3) / 4, COUNT_OF(heights)) && isfinite(seeds[roofed].ceiling); roofed++)
        heights[roofed] = seeds[roofed].ceiling - seeds[roofed].floor;
    qsort(heights, roofed, sizeof *heights, compare_floats);
    if (roofed && heights[roofed / 2] > TALLEST_ROOM)
        caster_set_metre(c, powf(10, floorf(log10f(heights[roofed / 2] / USUAL_ROOM) + 0.3f)));
    arena_release(&scratch);
    return ok;
}
