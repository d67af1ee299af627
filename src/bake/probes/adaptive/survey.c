#include "bake/probes/adaptive/survey.h"

#include "bake/probes/adaptive/portals.h"
#include "kernel/sampler.h"
#include "scene/part_traits.h"

#include "tune.h"
#include <float.h>
#include <stdlib.h>

/* In units. A surface counts in full where it has OPEN in front of it. What lies between two backs THIN apart is the
 * inside of a solid; a wider space may be a room whose walls face outward. */
#define OPEN T("OPEN",0.3)
static const float THIN = 1;
static const float MOST_AREA = 5; /* sides squared; more than that, as in a bush, gets no more samples */
/* At right angles, and a little askew to what people model. The second points up. */
static const vec3 AIR_AXES[3] = {{0.9924f, 0.0868f, -0.0872f}, {-0.0793f, 0.9931f, 0.0868f}, {0.0941f, -0.0793f, 0.9924f}};
enum { AIR_RAYS = 6, UP = 2, DOWN = 3, BATCH = 4096 };

/* What one ray, or AIR_RAYS of them, are to find out. */
typedef struct question {
    enum { IS_EXPOSED, IS_OPEN_AIR, IS_OPEN_MIDDLE, IS_PORTAL } kind;
    vec3 point;
    vec3 normal, direction; /* for a portal, the second is the whole step */
    float room;             /* that a surface needs in front of it */
    bool is_back, is_crack;
    uint8_t regions[2];
} question;

typedef struct inquiry {
    const octree *tree;
    voxel *v;
    sampling wanted;
    uint32_t seed, region_count, slivers;
    uint32_t count, capacity, ray_count;
    question *questions;
    bool failed, drops_voids;
    /* While its facets are visited. */
    wall_finder *walls;
    float density, due;
} inquiry;

static uint32_t rays_of(const question *q) { return q->kind == IS_OPEN_AIR || q->kind == IS_OPEN_MIDDLE ? AIR_RAYS : 1; }

static void ask(inquiry *in, question q) {
    if (in->count == in->capacity) {
        uint32_t capacity = 2 * in->capacity + 16;
        question *wider = realloc(in->questions, capacity * sizeof *wider);
        if ((in->failed |= !wider))
            return;
        in->questions = wider, in->capacity = capacity;
    }
    in->questions[in->count++] = q;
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
        ask(in, (question){IS_EXPOSED, point, normal, direction, random_share(in, 2) * OPEN * in->tree->shape.unit, is_back});
}

static void take_facet(void *context, const facet *f) {
    inquiry *in = context;
    if (in->walls && part_blocks_light(in->tree->scene, f->part))
        walls_add(in->walls, f);
    float share = f->area * in->density;
    for (; in->due < share; in->due++) {
        float along = (float)fmod(k_unit_float(in->seed) + 0.618034 * (in->count / 2.0), 1);
        vec3 point = convex_point(&f->outline, f->area, v2(in->due / share, along));
        ask_of_surface(in, f, point, false);
        ask_of_surface(in, f, point, true);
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
        ask(in, (question){IS_OPEN_AIR, v3_add(room.min, v3_mul(bounds_size(room), v3(share[0], share[1], share[2])))});
    }
}

static void ask_of_regions(inquiry *in, wall_finder *walls) {
    voxel *v = in->v;
    portal_set portals;
    walls_finish(walls);
    v->is_exact = walls->is_complete && walls->is_flat;
    in->drops_voids = v->has_void && !v->has_dark_room && !v->is_exact && T("DV",1);
    find_portals(in->tree, v, walls, &portals);
    if (walls->cut_count && !(v->cuts = malloc(walls->cut_count * sizeof *v->cuts))) {
        in->failed = true;
        return;
    }
    if (v->cuts)
        memcpy(v->cuts, walls->cuts, walls->cut_count * sizeof *v->cuts);
    v->link = walls->link, v->cut_count = walls->cut_count, in->region_count = walls->region_count, in->slivers = portals.slivers;
    for (const crossing *c = portals.crossings; c < portals.crossings + portals.count; c++)
        ask(in, (question){IS_PORTAL, c->from, .direction = c->step, .is_crack = c->is_crack, .regions = {c->regions[0], c->regions[1]}});
    uint32_t sampled = 0;
    for (const light_sample *s = v->samples[IN_AIR].items; s < v->samples[IN_AIR].items + v->samples[IN_AIR].count; s++)
        if (voxel_link_of(v, s, IN_AIR))
            sampled |= 1u << link_place(voxel_link_of(v, s, IN_AIR));
    for (uint32_t region = 0; region < walls->region_count; region++)
        if (portals.weights[region] > 0 && !(sampled >> region & 1))
            ask(in, (question){IS_OPEN_MIDDLE, portals.middles[region], .room = portals.weights[region], .regions = {(uint8_t)region}});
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
            *rays++ = (k_cast){origin, q->kind == IS_PORTAL ? side * v3_length(q->direction) : FLT_MAX, v3_unit(q->direction)};
        for (int i = 0; rays_of(q) == AIR_RAYS && i < AIR_RAYS; i++)
            *rays++ = (k_cast){origin, FLT_MAX, v3_unit(v3_scale(AIR_AXES[i / 2], i % 2 ? -1 : 1))};
    }
}

static bool is_exposed(const extent *shape, bool is_land, const question *q, const k_cast_hit *hit) {
    bool meets_front = hit->part != K_NONE && !hit->backface;
    if (shape->is_wide && q->normal.y < -0.5f && (q->is_back ? !meets_front : is_land && hit->distance > shape->unit * T("LD",10)))
        return false;
    return hit->distance > q->room && !(hit->backface && hit->distance < THIN * shape->unit);
}

static bool is_open_air(const extent *shape, const k_cast_hit hits[AIR_RAYS]) {
    uint32_t backs = 0, fronts = 0;
    bool is_between_backs = false;
    float farthest = 0;
    vec3 normals = {0}; /* which cancel inside a solid, and not in the corner of a room */
    for (int i = 0; i < AIR_RAYS; i++) {
        backs += hits[i].part != K_NONE && hits[i].backface;
        fronts += hits[i].part != K_NONE && !hits[i].backface;
        normals = v3_add(normals, octahedral_unpack(hits[i].face_normal));
        farthest = maxf(hits[i].distance, farthest);
        is_between_backs |= i % 2 && hits[i].backface && hits[i - 1].backface && hits[i].distance + hits[i - 1].distance < THIN * shape->unit &&
                            v3_dot(octahedral_unpack(hits[i].face_normal), octahedral_unpack(hits[i - 1].face_normal)) < -0.3f;
    }
    bool is_underground = shape->is_wide && hits[UP].backface && hits[DOWN].part == K_NONE && !fronts;
    return !is_underground && !(backs >= 4 && (is_between_backs || (farthest < THIN * shape->unit && v3_length(normals) < 2)));
}

static bool sees_backs(const question *q, const k_cast_hit *hits) {
    uint32_t backs = 0;
    for (uint32_t i = 0; i < rays_of(q); i++)
        backs += hits[i].backface;
    return q->kind == IS_EXPOSED ? q->is_back || backs : backs >= 2;
}

static bool is_behind(const question *q, const k_cast_hit *hits) {
    uint32_t backs = q->is_back, fronts = 0;
    for (uint32_t i = 0; i < rays_of(q); i++)
        backs += hits[i].backface, fronts += hits[i].part != K_NONE && !hits[i].backface;
    return backs && !fronts && (q->kind != IS_EXPOSED || q->is_back);
}

static uint32_t root_of(const uint8_t *parents, uint32_t region) {
    while (parents[region] != region)
        region = parents[region];
    return region;
}

static void rename_link(uint32_t *link, const uint32_t *links) {
    if (link_kind(*link) == KILN_LINK_ZONE)
        *link = links[link_place(*link)];
}

/* A region that no sample can stand in is the inside of a solid. The rest make a zone wherever portals join them. */
static void form_zones(const inquiry *in, const bool *is_open) {
    voxel *v = in->v;
    uint32_t live = 0, links[MOST_ZONES] = {0}, counts[SAMPLE_KINDS][MOST_ZONES] = {0}, fronts[MOST_ZONES] = {0};
    for (uint32_t kind = 0; kind < SAMPLE_KINDS; kind++)
        for (uint32_t i = 0, link; i < v->samples[kind].count; i++)
            if (!(in->drops_voids && v->samples[kind].items[i].sees_backs) && (link = voxel_link_of(v, &v->samples[kind].items[i], kind)))
                counts[kind][link_place(link)]++, fronts[link_place(link)] += !v->samples[kind].items[i].sees_backs;
    for (uint32_t region = 0; region < in->region_count; region++)
        live |= (uint32_t)(counts[IN_AIR][region] || counts[ON_SURFACE][region]) << region;
    for (uint32_t i = 0; i < in->count; i++) { /* a few may have strayed over a curved cut */
        uint32_t region = in->questions[i].regions[0];
        if (in->questions[i].kind == IS_OPEN_MIDDLE && !is_open[i] && !counts[IN_AIR][region] && fronts[region] <= (v->is_exact ? 0 : T("ST",0.2) * (float)v->samples[ON_SURFACE].count))
            live &= ~(1u << region);
    }
    uint8_t parents[MOST_ZONES];
    for (uint8_t region = 0; region < MOST_ZONES; region++)
        parents[region] = region;
    /* Cracks come last, and join only a sliver to something: so they leave no shard, and make no bridge. */
    for (uint32_t cracks = 0, slivers = in->slivers; cracks < 2; cracks++)
        for (uint32_t i = 0; i < in->count; i++) {
            const question *q = &in->questions[i];
            if (q->kind != IS_PORTAL || q->is_crack != cracks || !is_open[i] || !(live >> q->regions[0] & live >> q->regions[1] & 1))
                continue;
            uint32_t a = root_of(parents, q->regions[0]), b = root_of(parents, q->regions[1]), both = 1u << a | 1u << b;
            if (cracks && !(slivers & both))
                continue;
            parents[MAX(a, b)] = (uint8_t)MIN(a, b);
            slivers &= (slivers & both) == both ? UINT32_MAX : ~both;
        }
    for (uint32_t region = 0; region < in->region_count; region++)
        if (live >> region & 1)
            links[region] = parents[region] == region ? link_to(KILN_LINK_ZONE, v->zone_count++) : links[root_of(parents, region)];
    rename_link(&v->link, links);
    for (kiln_probe_cut *cut = v->cuts; cut < v->cuts + v->cut_count; cut++)
        rename_link(&cut->behind, links), rename_link(&cut->in_front, links);
    if (v->zone_count == 0 || (v->zone_count == 1 && live + 1 == 1u << in->region_count)) {
        free(v->cuts);
        v->cuts = NULL, v->cut_count = 0, v->link = links[0];
    }
    v->is_surveyed = true;
}

/* The regions' middles are the last of the air samples from `first` on. Only a zone without any other keeps one: that of
 * its largest region. */
static void drop_spare_middles(voxel *v, uint32_t first, const float *sizes) {
    sample_list *air = &v->samples[IN_AIR];
    uint32_t best[MOST_ZONES + 1];
    float best_size[MOST_ZONES + 1] = {0};
    for (uint32_t i = 0; i < air->count; i++) {
        uint32_t link = voxel_link_of(v, &air->items[i], IN_AIR), zone = link ? link_place(link) : MOST_ZONES;
        float size = i < first ? INFINITY : sizes[i - first];
        air->items[i].zone = (uint8_t)zone;
        if (size > best_size[zone])
            best_size[zone] = size, best[zone] = i;
    }
    uint32_t count = air->count;
    air->count = first;
    for (uint32_t i = first; i < count; i++)
        if (best[air->items[i].zone] == i)
            air->items[air->count++] = air->items[i];
}

static bool take_answers(const inquiry *in, const k_cast_hit *hits, bool *is_open) {
    voxel *v = in->v;
    const extent *shape = &in->tree->shape;
    for (uint32_t kind = 0; kind < SAMPLE_KINDS; kind++) {
        light_sample *wider = realloc(v->samples[kind].items, (v->samples[kind].count + in->count + 1) * sizeof *wider);
        if (!wider)
            return false;
        v->samples[kind].items = wider;
    }
    bool is_land = !v->is_exact && voxel_side(in->tree, v) > LARGEST_BUILT_VOXEL * shape->unit;
    light_sample middles[MOST_ZONES];
    float sizes[MOST_ZONES];
    uint32_t middle_count = 0;
    for (uint32_t i = 0; i < in->count; hits += rays_of(&in->questions[i++])) {
        const question *q = &in->questions[i];
        is_open[i] = q->kind == IS_PORTAL ? hits->part == K_NONE : q->kind == IS_EXPOSED ? is_exposed(shape, is_land, q, hits) : is_open_air(shape, hits);
        if (!is_open[i] || q->kind == IS_PORTAL)
            continue;
        light_sample sample = {q->point, octahedral_pack(q->normal), K_NONE, .sees_sky = hits[q->kind == IS_EXPOSED ? 0 : UP].part == K_NONE, .is_behind = is_behind(q, hits), .sees_backs = sees_backs(q, hits)};
        if (sample.sees_backs && v->has_void && q->kind != IS_OPEN_MIDDLE)
            continue;
        sample_list *list = &v->samples[q->kind == IS_EXPOSED ? ON_SURFACE : IN_AIR];
        if (q->kind == IS_OPEN_MIDDLE)
            sizes[middle_count] = q->room, middles[middle_count++] = sample;
        else
            list->items[list->count++] = sample;
    }
    if (!v->is_surveyed) {
        sample_list *air = &v->samples[IN_AIR];
        memcpy(air->items + air->count, middles, middle_count * sizeof *middles);
        air->count += middle_count;
        form_zones(in, is_open);
        drop_spare_middles(v, air->count - middle_count, sizes);
    }
    return voxel_sort_samples(v);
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
    bool *is_open = hits ? ARENA_NEW(scratch, bool, starts[count], err) : NULL, ok = true;
    if (!is_open)
        return false;
#pragma omp parallel for schedule(dynamic, 64)
    for (uint32_t i = 0; i < count; i++)
        aim(&all[i], rays + starts[i]);
    if (!tracer_cast(t, rays, starts[count], hits, err))
        return false;
#pragma omp parallel for schedule(dynamic, 16) reduction(&& : ok)
    for (uint32_t i = 0; i < count; i++)
        ok = ok && ((all[i].v->is_surveyed && !all[i].count) || take_answers(&all[i], hits + starts[i], is_open + starts[i]));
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
