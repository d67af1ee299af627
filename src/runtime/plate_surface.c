#include "artifact/plate.h"
#include "texel/bilinear.h"

static const float DEPTH_AGREEMENT = 0.03f;

static double dot_with(const double offset[3], const float axis[3]) {
    return offset[0] * axis[0] + offset[1] * axis[1] + offset[2] * axis[2];
}

static double squared_length(const float axis[3]) { return dot_with((double[]){axis[0], axis[1], axis[2]}, axis); }

bool kiln_plate_project(const kiln_plate *plate, const double position[3], float place[2], float *depth) {
    const kiln_plate_camera *camera = &plate->camera;
    double offset[3];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = position[axis] - camera->origin[axis];
    double along = dot_with(offset, camera->forward) / squared_length(camera->forward);
    for (int axis = 0; axis < 3; axis++) /* what is left lies across the view, which keeps a long lens exact */
        offset[axis] -= along * camera->forward[axis];
    double x = dot_with(offset, camera->right) / (along * squared_length(camera->right)) - camera->shift[0];
    double y = dot_with(offset, camera->up) / (along * squared_length(camera->up)) - camera->shift[1];
    if (!(along > 0 && fabs(x) <= 1 && fabs(y) <= 1))
        return false;
    place[0] = (float)((1 + x) / 2 * plate->width);
    place[1] = (float)((1 - y) / 2 * plate->height);
    *depth = (float)along;
    return true;
}

/* 0 for the sky. */
static float inverse_depth_at(const kiln_plate *plate, size_t texel) {
    if (plate->inverse_depth)
        return (float)plate->inverse_depth[texel] / (PLATE_DEPTH_STEPS * plate->depth_near);
    return plate->depth[texel] > 0 ? 1 / plate->depth[texel] : 0;
}

bool kiln_plate_surface_at(const kiln_plate *plate, float x, float y, kiln_plate_surface *surface) {
    bilinear_taps around = bilinear_at(v2(x, y), plate->width, plate->height);
    float own = inverse_depth_at(plate, around.nearest), least = own, most = own, blended = 0;
    *surface = (kiln_plate_surface){0};
    if (own == 0)
        return false;
    for (int i = 0; i < 4; i++) {
        float inverse = inverse_depth_at(plate, around.texels[i]);
        least = minf(least, inverse);
        most = maxf(most, inverse);
        blended += inverse * around.weights[i];
    }
    surface->depth = 1 / (most - least <= DEPTH_AGREEMENT * most ? blended : own);
    dvec3 ray = plate_ray(&plate->camera, plate->width, plate->height, x, y);
    const double *origin = plate->camera.origin;
    surface->position[0] = origin[0] + ray.x * surface->depth;
    surface->position[1] = origin[1] + ray.y * surface->depth;
    surface->position[2] = origin[2] + ray.z * surface->depth;
    vec3 normal = plate->normal ? octahedral_unpack(plate->normal[around.nearest]) : v3_all(0);
    memcpy(surface->normal, &normal, sizeof normal);
    surface->id = plate->id ? plate->id[around.nearest] : 0;
    return true;
}
