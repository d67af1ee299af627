/* Rows of texels: triangles are drawn into samples, and the samples are shaded a tile at a time. */
#include "image/raster.h"
#include "renderman/gltf/texel_shader.h"
#include "renderman/lanes.h"

enum { MOST_SUPERSAMPLE = 4 };

typedef struct uv_sample {
    uint32_t part, triangle; /* the part counts from 1; 0 when nothing covers the sample */
    vec2 weights;
} uv_sample;

typedef struct band {
    texel_shader *t;
    uint32_t top, rows;
    texel_box box; /* in samples */
    uv_sample *samples;
    shaded_texel *texels;
    uint32_t part, triangle; /* being drawn */
} band;

void texel_triangle(const mesh *of, uint32_t uv_set, uint32_t triangle, vec2 corners[3]) {
    for (size_t i = 0; i < 3; i++)
        corners[i] = of->uvs[uv_set][of->indices[3 * (size_t)triangle + i]];
    vec2 tile = v2(floorf((corners[0].x + corners[1].x + corners[2].x) / 3),
                   floorf((corners[0].y + corners[1].y + corners[2].y) / 3));
    for (int i = 0; i < 3; i++)
        corners[i] = v2(corners[i].x - tile.x, corners[i].y - tile.y);
}

static shaded_texel *texel_of(const band *b, uint32_t x, uint32_t row) {
    return &b->texels[(size_t)(row / b->t->supersample) * b->t->width + x / b->t->supersample];
}

static void cover(void *context, const raster_texel *at) {
    band *b = context;
    uv_sample *sample = &b->samples[(size_t)(at->y - b->box.y) * b->box.width + at->x];
    if (sample->part)
        texel_of(b, at->x, at->y - b->box.y)->overlaps |= at->interior;
    else
        *sample = (uv_sample){b->part + 1, b->triangle, {at->weights[1], at->weights[2]}};
}

static void draw_triangles(band *b) {
    const texel_shader *t = b->t;
    vec2 scale = v2((float)(t->width * t->supersample), (float)(t->height * t->supersample));
    for (b->part = 0; b->part < t->part_count; b->part++) {
        const mesh *of = t->scene->parts[t->parts[b->part]].geometry;
        for (b->triangle = 0; b->triangle < of->triangle_count; b->triangle++) {
            vec2 c[3];
            texel_triangle(of, t->uv_set, b->triangle, c);
            for (int i = 0; i < 3; i++)
                c[i] = v2(c[i].x * scale.x, c[i].y * scale.y);
            if (maxf(c[0].y, maxf(c[1].y, c[2].y)) >= (float)b->box.y &&
                minf(c[0].y, minf(c[1].y, c[2].y)) <= (float)(b->box.y + b->box.height))
                raster_triangle(c, b->box, cover, b);
        }
    }
}

/* Its neighbours are one sample to the right and one down. */
static surface_point point_of(const band *b, const uv_sample *sample) {
    const texel_shader *t = b->t;
    vec2 c[3];
    texel_triangle(t->scene->parts[t->parts[sample->part - 1]].geometry, t->uv_set, sample->triangle, c);
    vec2 first = v2(c[1].x - c[0].x, c[1].y - c[0].y), second = v2(c[2].x - c[0].x, c[2].y - c[0].y);
    float per_sample = 1 / ((first.x * second.y - first.y * second.x) * (float)t->supersample);
    float across = per_sample / (float)t->width, down = per_sample / (float)t->height;
    return (surface_point){sample->part - 1, sample->triangle, sample->weights,
                           v2(second.y * across, -first.y * across), v2(-second.x * down, first.x * down)};
}

static bool shade_points(const band *b, shading_level *level, const surface_point *points, shaded_texel *const *targets,
                         uint32_t count, uint32_t seed) {
    sl_machine *m = &level->machine;
    for (uint32_t first = 0, taken; first < count; first += taken) {
        taken = level_set_points(level, points + first, count - first);
        level->seen = SEEN_AS_TEXELS;
        level->worker->deep_rays = 0;
        m->seed = scramble(seed + first);
        for (int i = 0; i < 2; i++) {
            sl_set_uniform(m->globals[i ? G_DU : G_STEP_U], 1 / (float)(b->t->width * b->t->supersample));
            sl_set_uniform(m->globals[i ? G_DV : G_STEP_V], 1 / (float)(b->t->height * b->t->supersample));
        }
        if (!level_place(level) || !level_shade(level))
            return false;
        for (uint32_t i = 0; i < taken; i++) {
            shaded_texel *texel = targets[first + i];
            vec3 color = sl_triple_at(sl_global_triple(m, G_CI), i);
            float share = 1 / (float)++texel->samples;
            texel->color = v3_mix(texel->color, v3_finite(color) ? color : v3_all(0), share);
            texel->opacity =
                mixf(texel->opacity, saturate(v3_sum(sl_triple_at(sl_global_triple(m, G_OI), i)) / 3), share);
        }
    }
    return true;
}

static bool is_in_cluster(const texel_shader *t, const uv_sample *sample) {
    const world_part *part = &t->scene->parts[t->parts[sample->part - 1]];
    return t->clusters->count == 1 ||
           cluster_of_triangle(t->clusters, part->geometry, &part->placement, sample->triangle) == t->cluster;
}

static bool shade_tile(const band *b, shading_worker *worker, uint32_t column, uint32_t row) {
    enum { MOST_SAMPLES = TEXEL_TILE * TEXEL_TILE * MOST_SUPERSAMPLE };
    surface_point points[MOST_SAMPLES];
    shaded_texel *targets[MOST_SAMPLES];
    shading_level *level = worker_level(worker, 0);
    uint32_t side = TEXEL_TILE * b->t->supersample, count = 0, bottom = MIN((row + 1) * side, b->box.height);
    for (uint32_t y = row * side; level && y < bottom; y++) {
        for (uint32_t x = column * side; x < MIN((column + 1) * side, b->box.width); x++) {
            const uv_sample *sample = &b->samples[(size_t)y * b->box.width + x];
            if (sample->part && is_in_cluster(b->t, sample)) {
                targets[count] = texel_of(b, x, y);
                points[count++] = point_of(b, sample);
            }
        }
        if (count + side <= MOST_SAMPLES && y + 1 < bottom)
            continue;
        if (!shade_points(b, level, points, targets, count,
                          scramble(scramble(b->t->seed + scramble(column)) + b->box.y + y)))
            return false;
        count = 0;
    }
    return level;
}

/* A white matte surface then gives its radiance: irradiance over pi. */
static bool aim_sun(texel_shader *t, const light_channel *sun, kiln_error *err) {
    sl_instance *light = (sl_instance *)t->sun;
    vec3 color = v3_scale(sun->sun_irradiance, 1 / PI_F), origin = v3_all(0);
    uint32_t name = 0;
    arena *memory = &t->run.memory;
    return strings_add(&t->run.strings, "raytrace", v3_largest(color) > 0 ? strlen("raytrace") : 0, &name, err) &&
           instance_set(memory, light, sl_find_parameter(light->program, "shadowname"), &(float){(float)name}, 1,
                        err) &&
           instance_set(memory, light, sl_find_parameter(light->program, "lightcolor"), (const float *)&color, 3,
                        err) &&
           instance_set(memory, light, sl_find_parameter(light->program, "from"), (const float *)&sun->sun_direction, 3,
                        err) &&
           instance_set(memory, light, sl_find_parameter(light->program, "to"), (const float *)&origin, 3, err);
}

static void shade_tiles(const band *b) {
    shading *shared = &b->t->shared;
    uint32_t columns = (b->t->width + TEXEL_TILE - 1) / TEXEL_TILE,
             count = columns * ((b->rows + TEXEL_TILE - 1) / TEXEL_TILE);
#pragma omp parallel
    {
        shading_worker worker = {shared};
#pragma omp for schedule(dynamic) nowait
        for (uint32_t tile = 0; tile < count; tile++)
            if (!shared->failed && !shade_tile(b, &worker, tile % columns, tile / columns))
                worker_fail(&worker);
        worker_release(&worker);
    }
}

bool texel_shader_run(texel_shader *t, const light_channel *sun, uint32_t top, uint32_t rows, shaded_texel *texels,
                      kiln_error *err) {
    arena scratch = {0};
    band b = {
        t, top, rows, {0, top * t->supersample, t->width * t->supersample, rows * t->supersample}, .texels = texels};
    bool ok =
        aim_sun(t, sun, err) && (b.samples = ARENA_NEW(&scratch, uv_sample, (size_t)b.box.width * b.box.height, err));
    if (ok) {
        draw_triangles(&b);
        shade_tiles(&b);
    }
    arena_release(&scratch);
    return ok && shading_succeeded(&t->shared, err);
}
