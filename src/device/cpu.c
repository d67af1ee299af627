/* The integrator on the CPU's threads, with Embree for the rays. */
#include "device/backend.h"

#include "device/embree.h"
#include "kernel/gather.h"

#include <stdlib.h>

enum { PLAIN_ID, FILTERED_ID, FIRST_INSTANCE_ID };
enum { CHUNK_SAMPLES = 128, CHUNK_FLOATS_AT_ONCE = 1 << 20 };

typedef struct cpu {
    backend base;
    const packed_scene *packed;
    RTCDevice embree;
    RTCScene root;
} cpu;

typedef struct ray_context {
    struct RTCIntersectContext embree;
    const k_scene *scene;
    const k_ray *ray;
    bool passes_glass, met_glass;
} ray_context;

static inline k_hit hit_from(const k_scene *scene, const struct RTCHit *found, float distance) {
    const packed_scene *packed = ((const cpu *)scene->hierarchy)->packed;
    k_hit hit = {distance, found->u, found->v, found->primID, K_NONE};
    if (found->instID[0] != RTC_INVALID_GEOMETRY_ID) {
        hit.instance = found->instID[0] - FIRST_INSTANCE_ID;
        hit.triangle += packed->meshes[scene->instances[hit.instance].mesh].first;
    } else if (found->geomID == FILTERED_ID) {
        hit.triangle += packed->filtered.first;
    }
    return hit;
}

/* Only single rays are traced, and for one ray Embree's packet layout is that of RTCHit. */
static void filter_hit(const struct RTCFilterFunctionNArguments *arguments) {
    ray_context *context = (ray_context *)arguments->context;
    uint32_t obstacle =
        k_meets(context->scene, context->ray, hit_from(context->scene, (const struct RTCHit *)arguments->hit, 0));
    context->met_glass |= obstacle == K_GLASS;
    if (obstacle == K_CLEAR || (obstacle == K_GLASS && context->passes_glass))
        arguments->valid[0] = 0;
}

K_INLINE bool k_closest(const k_scene *scene, const k_ray *ray, k_hit *hit) {
    ray_context context = {.scene = scene, .ray = ray};
    rtcInitIntersectContext(&context.embree);
    struct RTCRayHit found;
    if (!embree_closest(((const cpu *)scene->hierarchy)->root, &context.embree,
                        embree_ray(ray->origin, ray->direction, 0, ray->reach), &found))
        return false;
    *hit = hit_from(scene, &found.hit, found.ray.tfar);
    return true;
}

K_INLINE uint32_t k_obstacle(const k_scene *scene, const k_ray *ray) {
    ray_context context = {.scene = scene, .ray = ray, .passes_glass = true};
    rtcInitIntersectContext(&context.embree);
    if (embree_blocked(((const cpu *)scene->hierarchy)->root, &context.embree,
                       embree_ray(ray->origin, ray->direction, 0, ray->reach)))
        return K_BLOCKED;
    return context.met_glass ? K_GLASS : K_CLEAR;
}

static k_scene scene_of(const cpu *self) {
    k_scene scene = self->packed->view;
    scene.hierarchy = self;
    return scene;
}

VECTOR_CLONES static void gather_chunk(const k_scene *scene, const k_job *job, const k_source *source, uint32_t chunk,
                                       float *sums) {
    float own[K_MAX_CHANNELS * K_MOST_CHANNEL_FLOATS + K_MOST_SHARED_FLOATS]; /* no cache line shared between threads */
    uint32_t skipped = chunk * CHUNK_SAMPLES;
    k_gather(scene, job, source, job->first_sample + skipped, MIN(job->sample_count - skipped, CHUNK_SAMPLES),
             (k_sums){own, 1});
    memcpy(sums, own, k_sum_floats(job->kind, job->flags, scene->facts.channel_count) * sizeof *own);
}

static bool cpu_gather(backend *base, const k_job *job, const k_source *sources, size_t count, float *sums,
                       kiln_error *err) {
    k_scene scene = scene_of((cpu *)base);
    size_t floats = k_sum_floats(job->kind, job->flags, scene.facts.channel_count);
    size_t chunks = (job->sample_count + CHUNK_SAMPLES - 1) / CHUNK_SAMPLES;
    size_t batch = chunks == 1 ? count : MIN(count, CHUNK_FLOATS_AT_ONCE / (chunks * floats) + 1);
    int run = (int)MAX(CHUNK_SAMPLES / job->sample_count, 1);
    arena scratch = {0};
    float *partial = chunks == 1 ? sums : ARENA_NEW(&scratch, float, batch *chunks *floats, err);
    for (size_t first = 0; partial && first < count; first += batch) {
        size_t taken = MIN(batch, count - first);
#pragma omp parallel for schedule(dynamic, run)
        for (size_t item = 0; item < taken * chunks; item++)
            gather_chunk(&scene, job, &sources[first + item / chunks], (uint32_t)(item % chunks),
                         partial + item * floats);
        for (size_t i = 0; chunks > 1 && i < taken * floats; i++) {
            float sum = 0;
            for (size_t chunk = 0; chunk < chunks; chunk++)
                sum += partial[(i / floats * chunks + chunk) * floats + i % floats];
            sums[first * floats + i] = sum;
        }
    }
    arena_release(&scratch);
    return partial != NULL;
}

static bool cpu_cast(backend *base, const k_cast *rays, size_t count, k_cast_hit *hits, kiln_error *err) {
    (void)err;
    k_scene scene = scene_of((cpu *)base);
#pragma omp parallel for schedule(dynamic, 512) if (count > 1024)
    for (size_t i = 0; i < count; i++)
        hits[i] = k_cast_ray(&scene, rays[i]);
    return true;
}

static void add_range(const cpu *self, RTCScene scene, uint32_t id, triangle_range range) {
    const k_scene *view = &self->packed->view;
    embree_triangles triangles = {view->vertices,
                                  view->triangles + range.first,
                                  sizeof(k_vertex),
                                  self->packed->vertex_count,
                                  sizeof(k_triangle),
                                  range.count,
                                  range.filtered ? filter_hit : NULL};
    embree_add_triangles(self->embree, scene, id, &triangles);
}

static bool add_instances(const cpu *self, kiln_error *err) {
    const packed_scene *packed = self->packed;
    arena scratch = {0};
    RTCScene *meshes = ARENA_NEW(&scratch, RTCScene, packed->mesh_count, err);
    if (!meshes)
        return false;
    for (uint32_t i = 0; i < packed->mesh_count; i++) {
        meshes[i] = embree_scene(self->embree, packed->bytes[ARRAY_triangles] / sizeof(k_triangle));
        add_range(self, meshes[i], 0, packed->meshes[i]);
        rtcCommitScene(meshes[i]);
    }
    for (uint32_t i = 0; i < packed->instance_count; i++) {
        const k_instance *instance = &packed->view.instances[i];
        RTCGeometry placed = rtcNewGeometry(self->embree, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(placed, meshes[instance->mesh]);
        rtcSetGeometryTransform(placed, 0, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, instance->to_world);
        rtcCommitGeometry(placed);
        rtcAttachGeometryByID(self->root, placed, FIRST_INSTANCE_ID + i);
        rtcReleaseGeometry(placed);
    }
    for (uint32_t i = 0; i < packed->mesh_count; i++)
        rtcReleaseScene(meshes[i]);
    arena_release(&scratch);
    return true;
}

static void cpu_close(backend *base) {
    cpu *self = (cpu *)base;
    if (self->root)
        rtcReleaseScene(self->root);
    if (self->embree)
        rtcReleaseDevice(self->embree);
    free(self);
}

static bool build_root(cpu *self, kiln_error *err) {
    const packed_scene *packed = self->packed;
    self->root = embree_scene(self->embree, (uint64_t)packed->plain.count + packed->filtered.count);
    add_range(self, self->root, PLAIN_ID, packed->plain);
    add_range(self, self->root, FILTERED_ID, packed->filtered);
    if (!add_instances(self, err))
        return false;
    rtcCommitScene(self->root);
    return embree_check(self->embree, err);
}

backend *cpu_backend(const packed_scene *scene, kiln_error *err) {
    cpu *self = malloc(sizeof *self);
    if (!self) {
        fail(err, KILN_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    *self = (cpu){{cpu_gather, cpu_cast, cpu_close}, scene, embree_open(err)};
    if (self->embree && build_root(self, err))
        return &self->base;
    cpu_close(&self->base);
    return NULL;
}
