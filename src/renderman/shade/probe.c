#include "renderman/shade/probe.h"

bool probe_patch(shading_worker *worker, const primitive *of, uint32_t patch, patch_window part, patch_probe *probe) {
    uint32_t side = probe->side = shape_probe_side(of->geometry);
    float u[SHAPE_MOST_PROBES], v[SHAPE_MOST_PROBES], x[SHAPE_MOST_PROBES], y[SHAPE_MOST_PROBES], z[SHAPE_MOST_PROBES];
    for (uint32_t row = 0, i = 0; row < side; row++)
        for (uint32_t column = 0; column < side; column++, i++) {
            u[i] = part.start.x + part.size.x * (float)column / (float)(side - 1);
            v[i] = part.start.y + part.size.y * (float)row / (float)(side - 1);
        }
    patch_samples at = {patch, side * side, u, v, &worker->subdivision};
    if (!shape_positions(of->geometry, &at, (sampled_values){(float *const[]){x, y, z}}, &worker->error))
        return false;
    probe->bounds = box3_empty();
    for (uint32_t i = 0; i < side * side; i++) {
        probe->points[i] = dvec3_relative(transform_point(&of->to_camera, v3(x[i], y[i], z[i])), (dvec3){0});
        if (!(v3_sum(v3_abs(probe->points[i])) < 1e18f))
            return fail_at(&worker->error, of->where, "this surface is not finite, or lies more than 1e18 away");
        probe->bounds = box3_with(probe->bounds, probe->points[i]);
    }
    return true;
}

/* The depth that sets a point's size. Beside and behind the camera it is the distance, so that those parts bake too. */
static float apparent_depth(const camera_view *view, vec3 p) {
    return view->perspective ? maxf(maxf(p.z, v3_length(p) / 2), view->near) : 1;
}

static float segment_pixels(const camera_view *view, vec2 scale, vec3 a, vec3 b, bool on_screen) {
    float facing =
        v3_length(v3_sub(a, b)) * maxf(scale.x, scale.y) / mixf(apparent_depth(view, a), apparent_depth(view, b), 0.5f);
    if (!on_screen || (view->perspective && minf(a.z, b.z) <= view->near))
        return facing;
    vec3 apart = view->perspective ? v3_sub(v3_scale(a, 1 / a.z), v3_scale(b, 1 / b.z)) : v3_sub(a, b);
    return minf(sqrtf(squared(apart.x * scale.x) + squared(apart.y * scale.y)), 2 * facing);
}

void probe_pixels(const patch_probe *probe, const camera_view *view, bool on_screen, float pixels[2]) {
    vec2 scale = v2(view->zoom * (float)view->width / fabsf(view->window[1] - view->window[0]),
                    view->zoom * (float)view->height / fabsf(view->window[3] - view->window[2]));
    uint32_t side = probe->side;
    pixels[0] = pixels[1] = 0;
    for (uint32_t line = 0; line < side; line++) {
        float row = 0, column = 0;
        for (uint32_t i = 0; i + 1 < side; i++) {
            const vec3 *in_row = &probe->points[line * side + i], *in_column = &probe->points[i * side + line];
            row += segment_pixels(view, scale, in_row[0], in_row[1], on_screen);
            column += segment_pixels(view, scale, in_column[0], in_column[side], on_screen);
        }
        pixels[0] = maxf(row, pixels[0]), pixels[1] = maxf(column, pixels[1]);
    }
}

/* The nearest part may lie between the probe's points, so their box stands for it when that is much nearer. */
float probe_perspective(const patch_probe *probe, const camera_view *view) {
    float nearest = INFINITY, farthest = 0;
    for (uint32_t i = 0; i < probe->side * probe->side; i++) {
        nearest = minf(apparent_depth(view, probe->points[i]), nearest);
        farthest = maxf(apparent_depth(view, probe->points[i]), farthest);
    }
    vec3 box_corner = v3_min(v3_max(v3_all(0), probe->bounds.min), probe->bounds.max);
    return farthest / minf(nearest, 2 * maxf(view->perspective ? v3_length(box_corner) : 1, view->near));
}
