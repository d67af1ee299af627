#include "artifact/prop.h"

#include "base/vec3_array.h"
#include "runtime/half_texels.h"
#include "runtime/hours.h"

enum { LEAST_STEPS = 4, MOST_STEPS = 256, HALVINGS = 6 };
/* In texels: a point this close to a frame's depth lies on the surface that the frame sees. */
#define SURFACE_DEPTH 2.0f
#define LEAST_FACING 0.15f

/* Takes the octahedron's lower half to the corners of the square, and back. */
static vec2 fold(vec2 p) {
    return v2((1 - fabsf(p.y)) * (p.x < 0 ? -1.0f : 1.0f), (1 - fabsf(p.x)) * (p.y < 0 ? -1.0f : 1.0f));
}

kiln_prop_camera kiln_prop_frame(const kiln_prop_layout *layout, uint32_t column, uint32_t row) {
    float frames = (float)layout->frames_per_side;
    vec2 p = v2((float)(2 * column + 1) / frames - 1, (float)(2 * row + 1) / frames - 1);
    float height = 1 - fabsf(p.x) - fabsf(p.y);
    p = height < 0 ? fold(p) : p;
    vec3 toward = v3_unit(v3(p.x, layout->hemisphere ? fabsf(height) : height, p.y));
    vec3 right = v3_unit(v3_cross(fabsf(toward.y) > 0.95f ? v3(0, 0, 1) : v3(0, 1, 0), toward));
    kiln_prop_camera camera;
    v3_store(toward, camera.toward_eye);
    v3_store(right, camera.right);
    v3_store(v3_cross(toward, right), camera.up);
    return camera;
}

kiln_prop_views kiln_prop_select_views(const kiln_prop_layout *layout, const float toward_eye[3]) {
    vec3 d = v3_from(toward_eye);
    float size = v3_sum(v3_abs(d)), frames = (float)layout->frames_per_side;
    vec2 p = size > 0 && isfinite(size) ? v2(d.x / size, d.z / size) : v2(0, 0);
    p = d.y < 0 && !layout->hemisphere ? fold(p) : p;
    vec2 place = v2(frames * (p.x + 1) / 2 - 0.5f, frames * (p.y + 1) / 2 - 0.5f),
         cell = v2(floorf(place.x), floorf(place.y));
    float x = place.x - cell.x, y = place.y - cell.y, far = x + y > 1 ? 1.0f : 0.0f;
    const vec2 corners[3] = {{far, far}, {1, 0}, {0, 1}};
    kiln_prop_views views = {.weight = {fabsf(1 - x - y), far > 0 ? 1 - y : x, far > 0 ? 1 - x : y}};
    for (int i = 0; i < 3; i++) {
        views.column[i] = (uint32_t)clampf(cell.x + corners[i].x, 0, frames - 1);
        views.row[i] = (uint32_t)clampf(cell.y + corners[i].y, 0, frames - 1);
    }
    return views;
}

void kiln_prop_radiance_at(const kiln_prop *prop, float hour, uint16_t *texels) {
    hour_blend blend = hour_blend_at(prop->anchors, prop->anchor_count, hour);
    halves_mix(texels, prop->radiance[blend.before], prop->radiance[blend.after], blend.share,
               4 * (size_t)prop->layout.atlas_size * prop->layout.atlas_size);
}

/* A ray as one frame sees it: in radii from the frame's eye, with x to the right, y down and z forward. */
typedef struct framed_ray {
    const kiln_prop *prop;
    size_t first_texel;
    int32_t side;
    basis axes;
    vec3 start, direction;
} framed_ray;

static framed_ray frame_ray(const kiln_prop *prop, uint32_t column, uint32_t row, vec3 start, vec3 direction) {
    basis axes = prop_frame_axes(kiln_prop_frame(&prop->layout, column, row));
    size_t side = prop->layout.atlas_size / prop->layout.frames_per_side;
    return (framed_ray){
        prop, (row * (size_t)prop->layout.atlas_size + column) * side,          (int32_t)side,
        axes, v3_add(basis_to_local(axes, start), v3(0, 0, PROP_EYE_DISTANCE)), basis_to_local(axes, direction)};
}

static vec2 place_in_frame(const framed_ray *ray, vec3 point) {
    float half = (float)ray->side / 2, scale = half * PROP_EYE_DISTANCE / point.z;
    return v2(half + point.x * scale, half + point.y * scale);
}

static bool find_texel(const framed_ray *ray, int32_t column, int32_t row, size_t *texel) {
    *texel = ray->first_texel + (size_t)row * ray->prop->layout.atlas_size + (size_t)column;
    return column >= 0 && row >= 0 && column < ray->side && row < ray->side;
}

/* How far the ray's point lies behind what the frame sees there, in texels. Far in front where it sees nothing. */
static float depth_behind(const framed_ray *ray, float along) {
    vec3 point = v3_madd(ray->start, ray->direction, along);
    vec2 place = place_in_frame(ray, point);
    size_t texel;
    if (!find_texel(ray, (int32_t)floorf(place.x), (int32_t)floorf(place.y), &texel))
        return -INFINITY;
    const kiln_prop_geometry *seen = &ray->prop->geometry[texel];
    float distance = seen->distance / ray->prop->layout.radius, half = (float)ray->side / 2;
    if (!(distance > 0 && distance < 2 * PROP_EYE_DISTANCE))
        return -INFINITY;
    /* The texel is a small plane, tilted by its normal as far as that can be trusted. */
    vec3 centre = v3_unit(v3(floorf(place.x) + 0.5f - half, floorf(place.y) + 0.5f - half, half * PROP_EYE_DISTANCE));
    vec3 normal = basis_to_local(ray->axes, v3_from(seen->normal)), aside = v3_sub(v3_unit(point), centre);
    float tilt = distance * v3_dot(normal, aside) / maxf(-v3_dot(normal, centre), LEAST_FACING);
    return (v3_length(point) - distance - tilt) * half;
}

/* Where the ray first goes through a surface that the frame sees, rather than behind an outline; or infinity. */
static float first_crossing(const framed_ray *ray, float length) {
    vec2 from = place_in_frame(ray, ray->start), to = place_in_frame(ray, v3_madd(ray->start, ray->direction, length));
    int steps = (int)clampf(fabsf(to.x - from.x) + fabsf(to.y - from.y), LEAST_STEPS, MOST_STEPS);
    bool in_front = true;
    for (int step = 1; step <= steps; step++) {
        float near = length * (float)(step - 1) / (float)steps, far = length * (float)step / (float)steps;
        bool was_in_front = in_front;
        in_front = depth_behind(ray, far) < 0;
        if (in_front || !was_in_front)
            continue;
        for (int i = 0; i < HALVINGS; i++) {
            float middle = (near + far) / 2;
            *(depth_behind(ray, middle) < 0 ? &near : &far) = middle;
        }
        if (depth_behind(ray, far) < SURFACE_DEPTH)
            return far;
    }
    return INFINITY;
}

typedef struct pixel_sums {
    rgba color;
    vec3 normal;
} pixel_sums;

/* Returns the frame's own coverage there. */
static float add_frame(pixel_sums *sums, const framed_ray *ray, float along, hour_blend blend, float weight) {
    vec2 place = place_in_frame(ray, v3_madd(ray->start, ray->direction, along));
    float coverage = 0;
    for (int32_t corner = 0; corner < 4; corner++) {
        bilinear_tap tap = bilinear_tap_at(place, corner);
        size_t texel;
        if (!find_texel(ray, tap.column, tap.row, &texel))
            continue;
        const uint16_t *before = ray->prop->radiance[blend.before] + 4 * texel;
        float share = weight * tap.weight, alpha = half_to_float(before[3]);
        sums->color = rgba_add_texel(sums->color, before, share * (1 - blend.share));
        sums->color = rgba_add_texel(sums->color, ray->prop->radiance[blend.after] + 4 * texel, share * blend.share);
        sums->normal = v3_madd(sums->normal, v3_from(ray->prop->geometry[texel].normal), share * alpha);
        coverage += tap.weight * alpha;
    }
    return coverage;
}

/* The nearest surface that any of the frames finds, coloured by those that see it. `start` is in radii from the
 * centre, and so is the pixel's distance from it. */
static kiln_prop_pixel draw_pixel(const kiln_prop *prop, kiln_prop_views views, vec3 start, vec3 direction,
                                  float length, float hour) {
    framed_ray rays[3];
    float along = INFINITY, coverage = 0;
    for (int i = 0; i < 3; i++) {
        rays[i] = frame_ray(prop, views.column[i], views.row[i], start, direction);
        along = minf(first_crossing(&rays[i], minf(along, length)), along);
    }
    hour_blend blend = hour_blend_at(prop->anchors, prop->anchor_count, hour);
    pixel_sums sums = {0};
    for (int i = 0; i < 3 && along < INFINITY; i++)
        if (fabsf(depth_behind(&rays[i], along)) < SURFACE_DEPTH) /* a frame of no weight may be the only one */
            coverage = maxf(add_frame(&sums, &rays[i], along, blend, views.weight[i] + 1e-4f), coverage);
    if (!(sums.color.alpha > 0))
        return (kiln_prop_pixel){.distance = INFINITY};
    kiln_prop_pixel pixel = {.coverage = minf(coverage, 1), .distance = along};
    v3_store(v3_scale(sums.color.rgb, pixel.coverage / sums.color.alpha), pixel.radiance);
    v3_store(v3_unit(sums.normal), pixel.normal);
    return pixel;
}

kiln_prop_pixel kiln_prop_sample(const kiln_prop *prop, const float eye[3], const float direction[3], float hour) {
    vec3 from = v3_scale(v3_sub(v3_from(eye), v3_from(prop->layout.center)), 1 / prop->layout.radius);
    vec3 unit = v3_unit(v3_from(direction));
    float closest = -v3_dot(from, unit), half_chord = sqrtf(1 - squared(v3_length(v3_madd(from, unit, closest))));
    float skipped = maxf(closest - half_chord, 0), length = closest + half_chord - skipped;
    if (!(length > 0 && v3_length(unit) > 0 && isfinite(hour))) /* a ray that misses the sphere gives NaN */
        return (kiln_prop_pixel){.distance = INFINITY};
    vec3 start = v3_madd(v3_madd(from, unit, closest), unit, -minf(half_chord, closest));
    kiln_prop_views views = kiln_prop_select_views(&prop->layout, (const float[]){from.x, from.y, from.z});
    kiln_prop_pixel pixel = draw_pixel(prop, views, start, unit, length, hour);
    pixel.distance = (skipped + pixel.distance) * prop->layout.radius;
    return pixel;
}

float kiln_mesh_fraction(float distance, float switch_distance, float width) {
    if (!(width > 0))
        return distance < switch_distance ? 1.0f : 0.0f;
    return 1 - smooth_step(-0.5f, 0.5f, (distance - switch_distance) / width);
}

bool kiln_lod_keep(uint32_t x, uint32_t y, uint32_t object_id, float mesh_fraction) {
    uint32_t hash = 1664525u * x + 1013904223u * y + 747796405u * object_id;
    hash = (hash ^ hash >> 16) * 2246822519u;
    hash = (hash ^ hash >> 13) * 3266489917u;
    return (hash ^ hash >> 16) * 0x1p-32 < mesh_fraction;
}
