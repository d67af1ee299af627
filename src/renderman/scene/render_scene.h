/* One frame, ready to shade. Everything is in camera space, which is the shaders' "current" space. */
#pragma once

#include "renderman/cloud/format.h"
#include "renderman/geometry/shape.h"
#include "renderman/scene/session.h"

typedef enum ray_kind { RAY_DIFFUSE, RAY_SPECULAR, RAY_TRANSMISSION, RAY_KINDS } ray_kind;

typedef struct attributes {
    vec3 color, opacity;
    const sl_instance *surface, *displacement; /* the second may be NULL */
    const sl_instance *const *lights;
    uint32_t light_count;
    vec2 texture_corners[4];   /* s and t at the corners of u and v */
    const struct paint *paint; /* or NULL */
    bool one_sided, inside_out, is_matte;

    float shading_rate;
    bool raster_orient, binary_dicing, cull_backfacing, cull_hidden;
    float bound_in_object, bound_in_world; /* of the displacement; both are 0 when it is unknown */

    bool camera_sees, rays_see[RAY_KINDS];
    bool hits_run_shader[RAY_KINDS]; /* or else take Cs and Os */
    float bias;
} attributes;

attributes attributes_default(void);
/* What its shaders need, its lights included. */
uint32_t attributes_needs(const attributes *a);

typedef struct primitive {
    const shape *geometry;
    const attributes *look;
    transform to_camera;
    location where;
} primitive;

typedef struct camera_view {
    uint32_t width, height;
    bool perspective;
    float zoom;      /* from camera x and y, over z in perspective, to the screen */
    float window[4]; /* of the screen: left, right, bottom, top */
    float near, far;
    matrix from_world, to_world;
} camera_view;

/* From camera space to "screen", "NDC" or "raster"; false for any other name. */
bool view_projection(const camera_view *view, const char *space, matrix *found);

typedef struct named_space {
    const char *name;
    matrix to_camera;
} named_space;

typedef struct display_channel {
    const char *name;
    sl_type type;
    uint32_t floats;
} display_channel;

enum { DEEPEST_RAYS = 16 };

typedef struct render_scene {
    camera_view view;
    uint32_t primitive_count, space_count, channel_count, shader_count;
    primitive *primitives;
    named_space *spaces; /* a later one hides an earlier one of its name */
    display_channel *channels;
    const sl_instance **shaders; /* all that are named in the world, even those of no primitive */
    uint32_t max_depth, max_diffuse_depth;
} render_scene;

/* One that CoordinateSystem made; false when there is none. */
bool render_scene_space(const render_scene *scene, const char *name, matrix *to_camera);
