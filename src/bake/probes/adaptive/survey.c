#include "bake/probes/adaptive/survey.h"

#include "bake/probes/adaptive/portals.h"
#include "bake/probes/adaptive/surroundings.h"
#include "bake/probes/adaptive/zones.h"
#include "base/growing.h"
#include "kernel/sampler.h"
#include "scene/part_traits.h"

#include <float.h>

static const float MOST_AREA = 5; /* sides squared; more than that, as in a bush, gets no more samples */
enum { BATCH = 4096 };

/* What one ray, or AIR_RAYS of them, are to find out. */
typedef struct question {
    enum { OF_SURFACE, OF_PORTAL, OF_AIR, OF_MIDDLE } kind;
    vec3 point;
    vec3 normal, direction; /* for a portal, the second is the whole step */
    surface_look look;
    opening between; /* a middle's region is the first */
    float size;      /* of that region */
} question;

typedef struct inquiry {
    const octree *tree;
    voxel *v;
    sampling wanted;
    uint32_t seed, region_count, slivers;
    uint32_t count, capacity, ray_count;
    question *questions;
    bool failed;
    /* While its facets are visited. */
    wall_finder *walls;
    float density, due;
} inquiry;

static uint32_t rays_of(const question *q) { return q->kind >= OF_AIR ? AIR_RAYS : 1; }

static void ask(inquiry *in, question q) {
    in->failed |= !GROWING_ADD(in->questions, in->count, in->capacity, q);
    in->ray_count += rays_of(&q);
}

static float random_share(const inquiry *in, uint32_t use) {
    return k_unit_float(k_hash_pair(in->seed, 4 * in->count + use));
}

static void ask_of_surface(inquiry *in, const facet *f, vec3 point, bool is_back) {
    vec3 normal = is_back ? v3_neg(f->normal) : f->normal;
    point = v3_madd(point, normal, in->tree->shape.lift / voxel_side(in->tree, in->v));
    vec3 direction = basis_to_world(basis_about(normal), k_sample_cosine(v2(random_share(in, 0), random_share(in, 1))));
    if (v3_largest(v3_abs(point)) <= 0.5f)
        ask(in, (question){OF_SURFACE, point, normal, direction, {is_back, .chance = random_share(in, 2)}});
}

static void take_facet(void *context, const facet *f) {
    inquiry *in = context;
    if (in->walls && part_blocks_light(in->tree->scene, f->part))
        walls_add(in->walls, f);
    float share = f->area * in->density;
    while (in->due < share) {
        float along = (float)fmod(k_unit_float(in->seed) + 0.618034 * (in->count / 2.0), 1);
        vec3 point = convex_point(&f->outline, f->area, v2(in->due / share, along));
        ask_of_surface(in, f, point, false);
        ask_of_surface(in, f, point, true);
        in->due++;
    }
    in->due -= share;
}

static void ask_of_air(inquiry *in, uint32_t count) {
    static const double STEPS[3] = {0.8191725134, 0.6710436067, 0.5497004779}; /* 1/g, 1/g^2, 1/g^3 for g^4 = g + 1 */
    bounds room = voxel_room(in->tree, in->v);
    for (uint32_t i = 0; i < count; i++) {
        float share[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            share[axis] = (float)fmod(k_unit_float(k_hash_pair(~in->seed, axis)) + i * STEPS[axis], 1);
        ask(in, (question){OF_AIR, v3_add(room.min, v3_mul(bounds_size(room), v3(share[0], share[1], share[2])))});
    }
}

static void ask_of_regions(inquiry *in, wall_finder *walls) {
    voxel *v = in->v;
    portal_set portals;
    walls_finish(walls);
    v->is_exact = walls->is_complete && walls->is_flat;
    find_portals(in->tree, v, walls, &portals);
    if (walls->cut_count && !(v->cuts = malloc(walls->cut_count * sizeof *v->cuts))) {
        in->failed = true;
        return;
    }
    if (v->cuts)
        memcpy(v->cuts, walls->cuts, walls->cut_count * sizeof *v->cuts);
    v->link = walls->link, v->cut_count = walls->cut_count, in->region_count = walls->region_count,
    in->slivers = portals.slivers;
    for (const crossing *c = portals.crossings; c < portals.crossings + portals.count; c++)
        ask(in, (question){OF_PORTAL, c->from, .direction = c->step, .between = c->between});
    uint32_t sampled = voxel_air_links(v);
    for (uint32_t region = 0; region < walls->region_count; region++)
        if (portals.weights[region] > 0 && !(sampled >> region & 1))
            ask(in, (question){OF_MIDDLE, portals.middles[region], .between = {{(uint8_t)region}},
                               .size = portals.weights[region]});
}

static void pose_questions(inquiry *in) {
    voxel *v = in->v;
    wall_finder walls;
    walls_start(&walls, in->tree, v);
    in->walls = v->is_surveyed ? NULL : &walls;
    in->density = maxf(in->wanted.density - v->density, 0) * minf(MOST_AREA / v->area, 1);
    in->due = k_unit_float(k_scatter_bits(in->seed));
    v->density = maxf(in->wanted.density, v->density);
    if (in->walls || in->density > 0)
        visit_facets(in->tree, v, take_facet, in);
    if (in->walls)
        ask_of_regions(in, &walls);
    in->walls = NULL;
    uint32_t present = v->samples[IN_AIR].count;
    if (in->wanted.in_air > MAX(present, 1))
        ask_of_air(in, in->wanted.in_air - present);
}

static void aim(const inquiry *in, k_cast *rays) {
    float side = voxel_side(in->tree, in->v);
    vec3 middle = world_relative(in->tree->scene, voxel_middle(in->tree, in->v));
    for (const question *q = in->questions; q < in->questions + in->count; q++) {
        vec3 origin = v3_madd(middle, q->point, side);
        if (rays_of(q) == 1)
            *rays++ = (k_cast){origin, q->kind == OF_PORTAL ? side * v3_length(q->direction) : FLT_MAX,
                               v3_unit(q->direction)};
        for (uint32_t i = 0; rays_of(q) == AIR_RAYS && i < AIR_RAYS; i++)
            *rays++ = (k_cast){origin, FLT_MAX, air_ray_direction(i)};
    }
}

static bool reserve_samples(voxel *v, uint32_t more) {
    for (sample_list *list = v->samples; list < v->samples + SAMPLE_KINDS; list++) {
        light_sample *wider = realloc(list->items, ((size_t)list->count + more + 1) * sizeof *wider);
        if (!wider)
            return false;
        list->items = wider;
    }
    return true;
}

static void take_answer(const inquiry *in, const question *q, const k_cast_hit *hits, region_facts *regions) {
    voxel *v = in->v;
    light_sample sample = {q->point, octahedral_pack(q->normal), K_NONE};
    surface_look look = q->look;
    look.is_on_land = !v->is_exact && side_in_units(in->tree, v) > LARGEST_BUILT_VOXEL;
    bool is_open = q->kind == OF_SURFACE ? judge_surface(&in->tree->shape, look, hits, &sample)
                                         : judge_air(&in->tree->shape, hits, &sample);
    sample_list *list = &v->samples[q->kind == OF_SURFACE ? ON_SURFACE : IN_AIR];
    if (q->kind == OF_MIDDLE && is_open)
        regions->sizes[regions->middle_count] = q->size, regions->middles[regions->middle_count++] = sample;
    else if (q->kind == OF_MIDDLE)
        regions->buried |= 1u << q->between.regions[0];
    else if (is_open && !(sample.sees_backs && v->has_void))
        list->items[list->count++] = sample;
}

static bool take_answers(const inquiry *in, const k_cast_hit *hits) {
    if (in->v->is_surveyed && !in->count)
        return true;
    if (!reserve_samples(in->v, in->count))
        return false;
    opening openings[MOST_CROSSINGS];
    region_facts regions = {in->region_count, in->slivers, .openings = openings};
    for (const question *q = in->questions; q < in->questions + in->count; hits += rays_of(q++))
        if (q->kind != OF_PORTAL)
            take_answer(in, q, hits, &regions);
        else if (hits->part == K_NONE)
            openings[regions.opening_count++] = q->between;
    if (!in->v->is_surveyed)
        form_zones(in->v, &regions);
    return voxel_sort_samples(in->v);
}

static bool answer_all(const inquiry *all, uint32_t count, tracer *t, arena *scratch, kiln_error *err) {
    size_t *starts = ARENA_NEW(scratch, size_t, count + 1, err);
    for (uint32_t i = 0; starts && i < count; i++) {
        if (all[i].failed)
            return out_of_voxel_memory(err);
        starts[i + 1] = starts[i] + all[i].ray_count;
    }
    k_cast *rays = starts ? ARENA_NEW(scratch, k_cast, starts[count], err) : NULL;
    k_cast_hit *hits = rays ? ARENA_NEW(scratch, k_cast_hit, starts[count], err) : NULL;
    if (!hits)
        return false;
    bool ok = true;
#pragma omp parallel for schedule(dynamic, 64)
    for (uint32_t i = 0; i < count; i++)
        aim(&all[i], rays + starts[i]);
    if (!tracer_cast(t, rays, starts[count], hits, err))
        return false;
#pragma omp parallel for schedule(dynamic, 16) reduction(&& : ok)
    for (uint32_t i = 0; i < count; i++)
        ok = ok && take_answers(&all[i], hits + starts[i]);
    return ok || out_of_voxel_memory(err);
}

bool survey_voxels(octree *tree, tracer *t, voxel_list leaves, sampling_rule *rule, const void *context, uint32_t seed,
                   kiln_error *err) {
    bool ok = true;
    for (uint32_t first = 0; ok && first < leaves.count; first += BATCH) {
        arena scratch = {0};
        uint32_t count = MIN(leaves.count - first, (uint32_t)BATCH);
        inquiry *all = ARENA_NEW(&scratch, inquiry, count, err);
        if (!all)
            return false;
#pragma omp parallel for schedule(dynamic, 4)
        for (uint32_t i = 0; i < count; i++) {
            voxel *v = &tree->voxels[leaves.items[first + i]];
            all[i] = (inquiry){tree, v, rule(context, tree, v), k_hash_pair(seed, leaves.items[first + i])};
            if (!v->is_surveyed || v->zone_count)
                pose_questions(&all[i]);
        }
        ok = answer_all(all, count, t, &scratch, err);
        for (uint32_t i = 0; i < count; i++)
            free(all[i].questions);
        arena_release(&scratch);
    }
    return ok;
}
