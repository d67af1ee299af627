#include "transport/tracer_state.h"
#include "transport/virtual_lights.h"

tracer *tracer_open(device *d, const world *w, kiln_error *err) {
    arena memory = {0};
    tracer *t = ARENA_NEW(&memory, tracer, 1, err);
    if (!t)
        return NULL;
    t->hardware = d;
    t->source = w;
    t->packed.memory = memory;
    t->packed.callbacks = device_callbacks(d);
    if (cut_vast_triangles(w, &t->packed.memory, &t->cut, err) && pack_world(&t->cut.scene, &t->packed, err))
        t->rays = device_backend(d, &t->packed, err);
    if (t->rays)
        return t;
    tracer_close(t);
    return NULL;
}

void tracer_close(tracer *t) {
    if (!t)
        return;
    if (t->rays)
        t->rays->close(t->rays);
    arena_release(&t->cache_memory);
    arena_release(&t->lighting_memory);
    arena_release(&t->packed.memory);
}

void tracer_forget_cache(tracer *t) {
    t->packed.view.facts.has_cache = t->packed.view.facts.is_guided = false;
#define FORGET(type, name) PACKED_SET(&t->packed, name, NULL, 0);
    K_CACHE_ARRAYS(FORGET)
#undef FORGET
    arena_release(&t->cache_memory);
}

bool tracer_set_lighting(tracer *t, const lighting *light, kiln_error *err) {
    tracer_forget_cache(t);
    arena_release(&t->lighting_memory);
    t->light_key = (lighting_hashes){0};
    if (!pack_lighting(t->source, light, &t->lighting_memory, &t->packed, err))
        return false;
    t->light_key = hash_lighting(light);
    t->has_traced_lights = t->has_traced_lights || virtual_lights_place(t, err);
    return t->has_traced_lights;
}

bool tracer_renew_lighting(tracer *t, const lighting *light, kiln_error *err) {
    lighting_hashes key = hash_lighting(light);
    if (!t->has_traced_lights || memcmp(&key, &t->light_key, sizeof key) != 0)
        return tracer_set_lighting(t, light, err);
    tracer_forget_cache(t);
    return true;
}

bool tracer_gather(tracer *t, const k_job *job, const k_source *sources, size_t count, float *sums, kiln_error *err) {
    if (!count)
        return true;
    size_t floats = count * k_job_floats(job, t->packed.view.facts.channel_count);
    if (job->sample_count && job->sample_count <= MOST_SAMPLES_PER_CALL)
        return t->rays->gather(t->rays, job, sources, count, sums, err);
    arena scratch = {0};
    double *totals = ARENA_NEW(&scratch, double, floats, err);
    bool ok = totals != NULL;
    k_job slice = *job;
    for (uint32_t left = job->sample_count; ok && left;
         left -= slice.sample_count, slice.first_sample += slice.sample_count) {
        slice.sample_count = MIN(left, MOST_SAMPLES_PER_CALL);
        ok = t->rays->gather(t->rays, &slice, sources, count, sums, err);
        for (size_t i = 0; ok && i < floats; i++)
            totals[i] += sums[i];
    }
    for (size_t i = 0; ok && i < floats; i++)
        sums[i] = (float)totals[i];
    arena_release(&scratch);
    return ok;
}

const float *tracer_layer_weights(const tracer *t) { return t->packed.view.layer_weights; }

bool tracer_cast(tracer *t, const k_cast *rays, size_t count, k_cast_hit *hits, kiln_error *err) {
    if (count && !t->rays->cast(t->rays, rays, count, hits, err))
        return false;
    for (size_t i = 0; t->cut.originals && i < count; i++)
        hits[i].triangle = original_triangle(&t->cut, hits[i].part, hits[i].triangle);
    return true;
}
