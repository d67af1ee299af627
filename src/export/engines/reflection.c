#include "export/engines/reflection.h"

#include "base/vec3_array.h"
#include "export/engines/texels.h"

enum { LEAST_PANORAMA_WIDTH = 64 }; /* three.js prefilters none that is narrower */

typedef struct hour_work {
    reflection_step *step;
    void *context;
} hour_work;

static bool at_hour(export_writer *w, void *context) {
    const hour_work *work = context;
    reflection_view view = {*w->from->reflection};
    view.unfaded.record.fade = 0;
    view.array = kiln_cube_array_create(&(const kiln_reflection *){&view.unfaded}, 1, w->hour, w->err);
    bool ok = view.array && work->step(w, &view, work->context);
    kiln_cube_array_free(view.array);
    return ok;
}

bool reflection_export(export_writer *w, reflection_step *step, void *context) {
    const kiln_reflection_record *record = &w->from->reflection->record;
    vec3 low = v3_from(record->min), high = v3_from(record->max);
    return export_set_box(w, v3_mix(low, high, 0.5f), v3_sub(high, low)) &&
           export_set(w, "position", json_floats(record->position, 3)) &&
           export_set(w, "fade", json_f32(record->fade)) && export_set(w, "priority", json_f32(record->priority)) &&
           export_each_hour(w, at_hour, &(hour_work){step, context});
}

vec3 reflection_radiance(const reflection_view *view, vec3 direction, float roughness) {
    float toward[3], radiance[3];
    v3_store(direction, toward);
    kiln_cube_array_sample(view->array, view->unfaded.record.position, toward, roughness, (float[3]){0}, radiance);
    return v3_from(radiance);
}

bool reflection_panorama(export_writer *w, const reflection_view *view, float x_at, image_pixels *pixels) {
    uint32_t width = MAX(4 * view->unfaded.resolution, LEAST_PANORAMA_WIDTH), height = width / 2;
    uint16_t *texels = ARENA_NEW(w->memory, uint16_t, 4 * (size_t)width * height, w->err);
    if (!texels)
        return false;
#pragma omp parallel for
    for (uint32_t row = 0; row < height; row++) {
        float down = PI_F * ((float)row + 0.5f) / (float)height, across = sinf(down), up = cosf(down);
        for (uint32_t column = 0; column < width; column++) {
            float turn = 2 * PI_F * (((float)column + 0.5f) / (float)width - x_at);
            texel_store(texels + 4 * ((size_t)row * width + column),
                        reflection_radiance(view, v3(across * cosf(turn), up, across * sinf(turn)), 0), 1);
        }
    }
    *pixels = half_pixels(texels, width, height);
    return true;
}
