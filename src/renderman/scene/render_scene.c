#include "renderman/scene/render_scene.h"

attributes attributes_default(void) {
    return (attributes){.color = v3_all(1),
                        .opacity = v3_all(1),
                        .texture_corners = {{0, 0}, {1, 0}, {0, 1}, {1, 1}},
                        .shading_rate = 1,
                        .raster_orient = true,
                        .cull_backfacing = true,
                        .cull_hidden = true,
                        .camera_sees = true,
                        .hits_run_shader = {[RAY_DIFFUSE] = true, [RAY_SPECULAR] = true},
                        .bias = 0.01f};
}

uint32_t attributes_needs(const attributes *a) {
    uint32_t needs = a->surface->program->needs | (a->displacement ? a->displacement->program->needs : 0);
    for (uint32_t i = 0; needs & SL_NEEDS_LIGHTS && i < a->light_count; i++)
        needs |= a->lights[i]->program->needs;
    return needs;
}

bool view_projection(const camera_view *view, const char *space, matrix *found) {
    int stage_reached = word_index("screen NDC raster", space);
    if (stage_reached < 0)
        return false;
    double near = view->near, range = (double)view->far - near, far_share = view->far / range;
    matrix m = matrix_scaling(view->zoom, view->zoom, view->perspective ? far_share : 1 / range);
    m.m[14] = view->perspective ? -near * far_share : -near / range;
    m.m[11] = view->perspective;
    m.m[15] = !view->perspective;
    const float *w = view->window;
    if (stage_reached >= 1)
        m = matrix_then(matrix_then(m, matrix_translation(-w[0], -w[3], 0)),
                        matrix_scaling(1 / ((double)w[1] - w[0]), 1 / ((double)w[2] - w[3]), 1));
    *found = stage_reached == 2 ? matrix_then(m, matrix_scaling(view->width, view->height, 1)) : m;
    return true;
}

bool render_scene_space(const render_scene *scene, const char *name, matrix *to_camera) {
    for (uint32_t i = scene->space_count; i--;)
        if (same_text(scene->spaces[i].name, name)) {
            *to_camera = scene->spaces[i].to_camera;
            return true;
        }
    return false;
}
