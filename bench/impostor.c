/* Draws a recipe's first prop through the runtime, from directions between its frames, beside a trace of its mesh.
 * Prints the mean absolute error after x / (1 + x) as JSON, and may write the pictures, the mesh's above. */
#include "artifact/prop.h"
#include "base/srgb.h"
#include "image/image.h"
#include "scene/compose.h"
#include "transport/tracer.h"

#include <stdio.h>
#include <stdlib.h>

enum { VIEWS = 8, SAMPLES = 64 };
/* In radii. */
#define EYE_DISTANCE 8.0f

typedef struct comparison {
    const kiln_prop *prop;
    const world *scene;
    tracer *tracing;
    uint32_t side;
    k_source *sources;
    float *sums;
    uint8_t *picture;
    double error, foreground_error, coverage_error, foreground;
} comparison;

static k_source pixel_source(const comparison *c, uint32_t view, uint32_t pixel) {
    const kiln_prop_layout *layout = &c->prop->layout;
    float height = ((float)view + 0.5f) / VIEWS, angle = 2.4f * (float)view + 0.3f;
    height = layout->hemisphere ? height : 2 * height - 1;
    vec3 forward = v3(cosf(angle) * sqrtf(1 - squared(height)), -height, sinf(angle) * sqrtf(1 - squared(height)));
    float step = 2 / (EYE_DISTANCE * (float)c->side), middle = (float)(c->side - 1) / 2;
    vec3 right = v3_scale(v3_unit(v3_cross(forward, v3(0, 1, 0))), step), down = v3_cross(forward, right);
    uint32_t column = pixel % c->side, row = pixel / c->side;
    return (k_source){
        v3_madd(world_relative(c->scene, dvec3_from(v3_from(layout->center))), forward, -EYE_DISTANCE * layout->radius),
        pixel, v3_madd(v3_madd(forward, right, (float)column - middle), down, (float)row - middle), right, down};
}

static kiln_prop_pixel draw(const comparison *c, const k_source *source) {
    dvec3 origin = c->scene->origin;
    float eye[3] = {(float)(origin.x + source->origin.x), (float)(origin.y + source->origin.y),
                    (float)(origin.z + source->origin.z)},
          direction[3];
    v3_store(source->axis, direction);
    return kiln_prop_sample(c->prop, eye, direction, c->prop->anchors[0]);
}

static float tone(float x) { return x / (1 + x); }

static bool compare_view(comparison *c, uint32_t view, kiln_error *err) {
    uint32_t count = c->side * c->side;
    k_job job = {.kind = K_SOURCE_PIXEL, .flags = K_JOB_NO_BACKDROP, .seed = view, .sample_count = SAMPLES};
    for (uint32_t i = 0; i < count; i++)
        c->sources[i] = pixel_source(c, view, i);
    if (!tracer_gather(c->tracing, &job, c->sources, count, c->sums, err))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const float *sums = c->sums + i * k_sum_floats(job.kind, job.flags, 1);
        float coverage = sums[k_channel_floats(job.kind, job.flags) + K_PIXEL_COVERAGE] / SAMPLES;
        kiln_prop_pixel pixel = draw(c, &c->sources[i]);
        bool foreground = coverage > 0.5f || pixel.coverage > 0.5f;
        uint8_t *shown = c->picture + 3 * ((size_t)(i / c->side * VIEWS + view) * c->side + i % c->side);
        for (int color = 0; color < 3; color++) {
            float traced = tone(sums[K_PIXEL_COLOR + color] / SAMPLES), drawn = tone(pixel.radiance[color]);
            c->error += fabsf(traced - drawn) / 3;
            c->foreground_error += foreground ? fabsf(traced - drawn) / 3 : 0;
            shown[color] = (uint8_t)(255 * srgb_from_linear(traced));
            shown[3 * VIEWS * count + color] = (uint8_t)(255 * srgb_from_linear(drawn));
        }
        c->foreground += foreground;
        c->coverage_error += fabsf(coverage - pixel.coverage);
    }
    return true;
}

static bool compare(comparison *c, const recipe *r, const char *picture_path, arena *memory, kiln_error *err) {
    size_t count = (size_t)c->side * c->side;
    lighting light;
    c->sources = ARENA_NEW(memory, k_source, count, err);
    c->sums = ARENA_NEW(memory, float, count *k_sum_floats(K_SOURCE_PIXEL, 0, 1), err);
    c->picture = ARENA_NEW(memory, uint8_t, count * VIEWS * 2 * 3, err);
    bool ok = c->sources && c->sums && c->picture &&
              compose_lighting(r, &(recipe_sky){0}, (float_list){NULL, 1, (float *)c->prop->anchors}, false, memory,
                               &light, err) &&
              tracer_set_lighting(c->tracing, &light, err);
    for (uint32_t view = 0; ok && view < VIEWS; view++)
        ok = compare_view(c, view, err);
    if (!ok)
        return false;
    double pixels = (double)count * VIEWS;
    printf("{\"whole_frame_error\": %.5f, \"foreground_error\": %.5f, \"coverage_error\": %.5f}\n", c->error / pixels,
           c->foreground_error / c->foreground, c->coverage_error / pixels);
    byte_span file;
    return !picture_path ||
           (image_encode_png(memory, &(image_pixels){VIEWS * c->side, 2 * c->side, 3, IMAGE_U8, c->picture}, &file,
                             err) &&
            file_write(picture_path, file.data, file.size, err));
}

int main(int count, char **arguments) {
    if (count < 3 || count > 4) {
        fprintf(stderr, "usage: %s <scene folder> <baked prop's folder> [picture.png]\n", arguments[0]);
        return 2;
    }
    arena memory = {0};
    kiln_error err = {.message = "the recipe has no [[prop]]"};
    const recipe *r = recipe_load(&memory, &(kiln_bake_desc){.scene = arguments[1]}, &err);
    kiln_prop *prop = r && r->prop.count ? kiln_prop_open(&(kiln_source){.folder = arguments[2]}, &err) : NULL;
    scene_files files = {r};
    world *scene = prop ? compose_prop(&files, r->prop.items->node, r->prop.items->file, (location){0}, &err) : NULL;
    scene_files_close(&files);
    device *cpu = scene ? device_open("cpu", INFINITY, NULL, &err) : NULL;
    tracer *tracing = cpu ? tracer_open(cpu, scene, &err) : NULL;
    bool ok =
        tracing && compare(&(comparison){prop, scene, tracing, prop->layout.atlas_size / prop->layout.frames_per_side},
                           r, arguments[3], &memory, &err);
    char text[1200];
    if (!ok)
        fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
    tracer_close(tracing);
    device_close(cpu);
    world_free(scene);
    kiln_prop_free(prop);
    arena_release(&memory);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
