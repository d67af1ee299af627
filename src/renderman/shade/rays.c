#include "renderman/shade/rays.h"

#include "renderman/lanes.h"

enum { MOST_SAMPLES = 1 << 16, MOST_LAYERS = 256, MOST_DEEP_RAYS = 1 << 27, RAYS_PER_CALL = 8 };

ray_batch *rays_begin(const sl_call *call) {
    shading_level *level = level_of(call);
    if (!level->rays && !(level->rays = ARENA_NEW(&level->worker->memory, ray_batch, 1, call->machine->err)))
        return NULL;
    level->rays->count = 0;
    memset(level->rays->sums, 0, call->machine->count * sizeof(vec3));
    return level->rays;
}

const ray_scene *rays_scene(const sl_call *call, ray_kind kind) {
    static const char *const names[RAY_KINDS] = {"diffuse", "specular", "transmission"};
    const ray_scene *scene = shading_of(call)->rays->of_kind[kind];
    if (scene && !scene->embree)
        session_warn(shading_of(call)->run, call->site->where,
                     "the rays of %s() can hit nothing; give the objects Attribute \"visibility\" \"%s\" 1",
                     call->site->native->name, names[kind]);
    return scene && scene->embree ? scene : NULL;
}

bool rays_count(const sl_call *call, float wanted, uint32_t *samples) {
    if (!(wanted <= MOST_SAMPLES))
        return fail(call->machine->err, KILN_BAD_INPUT, "%s() takes at most %d samples, not %g",
                    call->site->native->name, MOST_SAMPLES, (double)wanted);
    *samples = (uint32_t)maxf(ceilf(roundf(wanted) / (float)level_of(call)->siblings), 1);
    uint64_t rays = (uint64_t)*samples * sl_own_count(call->machine) + RAYS_PER_CALL;
    if (level_of(call)->depth && (level_of(call)->worker->deep_rays += rays) > MOST_DEEP_RAYS)
        return fail(call->machine->err, KILN_BAD_INPUT,
                    "rays that cast more rays run too long; lower Option \"trace\" \"maxdepth\"");
    call->machine->work += (uint64_t)*samples * SL_WORK_PER_RAY;
    return true;
}

static uint32_t find_hits(const ray_scene *scene, ray_batch *batch, const uint32_t *active, uint32_t count,
                          float bias) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        cast_ray *ray = &batch->rays[active[i]];
        struct RTCRayHit hit;
        if (!ray_is_sound(ray->origin, ray->direction, ray->near, ray->far) ||
            !embree_closest(scene->embree, &context, embree_ray(ray->origin, ray->direction, ray->near, ray->far),
                            &hit))
            continue;
        batch->hits[found] = ray_scene_point(scene, &hit.hit, ray->width);
        batch->hits[found].incident = v3_scale(ray->direction, hit.ray.tfar);
        ray->near = hit.ray.tfar * (1 + 1e-5f) + bias / 100; /* where it goes on from, if this lets light through */
        batch->ray_of[found++] = active[i];
    }
    return found;
}

static uint64_t hit_key(const surface_point *hit) { return (uint64_t)hit->primitive << 32 | hit->patch; }

/* By primitive and patch, so that they are shaded together: a radix sort of the bytes that differ. */
static void sort_hits(ray_batch *batch, uint32_t count) {
    uint16_t orders[2][SL_MOST_POINTS], *order = orders[0];
    uint64_t differing = 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (uint16_t)i;
        differing |= hit_key(&batch->hits[i]) ^ hit_key(batch->hits);
    }
    for (uint32_t shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 255))
            continue;
        uint16_t starts[257] = {0}, *next = order == orders[0] ? orders[1] : orders[0];
        for (uint32_t i = 0; i < count; i++)
            starts[(hit_key(&batch->hits[i]) >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            starts[digit + 1] += starts[digit];
        for (uint32_t i = 0; i < count; i++)
            next[starts[hit_key(&batch->hits[order[i]]) >> shift & 255]++] = order[i];
        order = next;
    }
    for (uint32_t i = 0; i < count; i++) {
        batch->sorted_hits[i] = batch->hits[order[i]];
        batch->sorted_rays[i] = batch->ray_of[order[i]];
    }
}

static bool shade_hits(shading_level *below, ray_batch *batch, uint32_t count, ray_kind kind) {
    sl_machine *m = &below->machine;
    for (uint32_t first = 0, taken; first < count; first += taken) {
        taken = level_set_points(below, batch->sorted_hits + first, count - first);
        m->seed = scramble(m->seed + 1);
        bool runs_shader = below->primitive->look->hits_run_shader[kind];
        if (!level_place(below) || (runs_shader && !level_shade(below)))
            return false;
        sl_triple colors = sl_global_triple(m, runs_shader ? G_CI : G_CS);
        sl_triple opacities = sl_global_triple(m, runs_shader ? G_OI : G_OS);
        for (uint32_t i = 0; i < taken; i++) {
            cast_ray *ray = &batch->rays[batch->sorted_rays[first + i]];
            vec3 opacity = v3_saturate(sl_triple_at(opacities, i)), color = sl_triple_at(colors, i);
            ray->color = v3_add(ray->color, v3_mul(ray->through, runs_shader ? color : v3_mul(color, opacity)));
            ray->through = v3_mul(ray->through, v3_sub(v3_all(1), opacity));
        }
    }
    return true;
}

static void test_blocked(const ray_scene *scene, ray_batch *batch) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    for (cast_ray *ray = batch->rays; ray < batch->rays + batch->count; ray++)
        if (ray_is_sound(ray->origin, ray->direction, ray->near, ray->far) &&
            embree_blocked(scene->embree, &context, embree_ray(ray->origin, ray->direction, ray->near, ray->far)))
            ray->through = v3_all(0);
}

bool rays_follow(const sl_call *call, const ray_scene *scene, ray_kind kind, uint32_t samples) {
    shading_level *level = level_of(call);
    ray_batch *batch = level->rays;
    uint32_t active[SL_MOST_POINTS], count = batch->count;
    for (uint32_t i = 0; i < count; i++) {
        batch->rays[i].color = v3_all(0), batch->rays[i].through = v3_all(1);
        active[i] = i;
    }
    bool too_deep = level->depth >= shading_of(call)->scene->max_depth;
    if (scene && kind == RAY_TRANSMISSION && (scene->is_opaque || too_deep)) {
        test_blocked(scene, batch);
        return true;
    }
    if (!scene || too_deep)
        return true;
    shading_level *below = worker_level(level->worker, level->depth + 1);
    if (!below)
        return false;
    below->diffuse_depth = level->diffuse_depth + (kind == RAY_DIFFUSE);
    below->siblings = (uint32_t)MIN((uint64_t)level->siblings * samples, MOST_SAMPLES);
    below->machine.seed = scramble(call->machine->seed + scramble(++call->machine->draws));
    for (uint32_t layer = 0; count && layer < MOST_LAYERS; layer++) {
        uint32_t hit_count = find_hits(scene, batch, active, count, level->primitive->look->bias);
        sort_hits(batch, hit_count);
        if (!shade_hits(below, batch, hit_count, kind))
            return false;
        count = 0;
        for (uint32_t i = 0; i < hit_count; i++)
            if (v3_largest(batch->rays[batch->ray_of[i]].through) > 1e-4f)
                active[count++] = batch->ray_of[i];
    }
    return true;
}
