/* Running a surface shader over the texture coordinates of some parts of a world. */
#pragma once

#include "renderman/gltf/world_scene.h"
#include "renderman/shade/shading.h"
#include "scene/origin.h"

typedef struct texel_shader {
    /* Set these in a zeroed struct first. */
    session run; /* its callbacks, home and root */
    const world *scene;
    const uint32_t *parts; /* each has that set of coordinates */
    uint32_t part_count, uv_set;
    uint32_t width, height, supersample, seed;
    float bias;
    /* It shades the triangles of one cluster, whose origin the scene has while it is compiled and prepared. */
    const cluster_set *clusters;
    uint32_t cluster;

    hasher sources; /* of the shader's text, and of the files that it names */
    sl_instance *shader;
    const sl_instance *sun;
    const char **files;
    uint32_t file_count;
    render_scene built;
    shading shared;
} texel_shader;

/* Compiles the shader, whose parameters the caller may then set. Release it even after a failure. */
bool texel_shader_compile(texel_shader *t, const char *name, kiln_error *err);
/* After the parameters: finds every file that the shader can read, and gives a hash of those and of its text. */
bool texel_shader_hash(texel_shader *t, digest *hash, kiln_error *err);
/* After that: refuses a missing file that every texel would read. */
bool texel_shader_check_files(texel_shader *t, kiln_error *err);
/* Whether the result depends on the sun. */
bool texel_shader_uses_light(const texel_shader *t);
/* Builds what rays need. */
bool texel_shader_prepare(texel_shader *t, kiln_error *err);
void texel_shader_release(texel_shader *t);

/* The corners of a triangle in texture space, moved by whole tiles so that its middle lies in 0 to 1. */
void texel_triangle(const mesh *of, uint32_t uv_set, uint32_t triangle, vec2 corners[3]);

typedef struct shaded_texel {
    vec3 color; /* times the opacity */
    float opacity;
    uint8_t samples, overlaps; /* that some triangle covers, and that a second one covers too */
} shaded_texel;

enum { TEXEL_TILE = 16 };
/* Adds its cluster's samples to rows that start zeroed, on OpenMP's threads. `top` is a multiple of TEXEL_TILE. */
bool texel_shader_run(texel_shader *t, const light_channel *sun, uint32_t top, uint32_t rows, shaded_texel *texels,
                      kiln_error *err);
