#include "bake/bakers.h"

#include "artifact/reflection.h"
#include "bake/capture.h"
#include "bake/reflection/mips.h"
#include "base/cube.h"
#include "base/vec3_array.h"

/* Metres; it keeps the inverse distance finite. */
#define NEAREST_SURFACE 0.001f

/* The capture comes first, so that its callbacks can take it for the whole. */
typedef struct cube_capture {
    capture capture;
    const reflection_table *table;
    vec3 origin;
    uint16_t *cubes[MOST_ANCHORS];
} cube_capture;

static bool open_cubes(capture *c, kiln_error *err) {
    cube_capture *cube = (cube_capture *)c;
    for (uint32_t anchor = 0; anchor < c->hours.count; anchor++) {
        cube->cubes[anchor] = ARENA_NEW(&c->memory, uint16_t, 4 * cube_texel_count(cube->table->resolution), err);
        if (!cube->cubes[anchor])
            return false;
    }
    c->tracer = run_tracer(c->run, err);
    return c->tracer != NULL;
}

static k_source aim(const capture *c, uint32_t texel) {
    const cube_capture *cube = (const cube_capture *)c;
    uint32_t side = cube->table->resolution, face = texel / (side * side);
    float step = 2 / (float)side;
    vec3 forward = cube_direction(face, 0, 0);
    return (k_source){.origin = cube->origin,
                      .axis = cube_texel_direction(face, texel % side, texel / side % side, side),
                      .du = v3_sub(cube_direction(face, step, 0), forward),
                      .dv = v3_sub(cube_direction(face, 0, step), forward)};
}

static bool measure(const capture *c, const traced_texels *traced, const texel_run *run, kiln_error *err) {
    (void)c, (void)run, (void)err;
    for (uint32_t i = 0; i < traced->count; i++)
        traced->alphas[i] = 1 / maxf(traced->hits[i].distance, NEAREST_SURFACE);
    return true;
}

static bool keep(capture *c, const texel_run *run, kiln_error *err) {
    (void)err;
    for (uint32_t anchor = 0; anchor < c->hours.count; anchor++)
        memcpy(((cube_capture *)c)->cubes[anchor] + 4 * (size_t)run->first, run->radiance[anchor],
               4 * sizeof(uint16_t) * run->count);
    return true;
}

static bool commit(capture *c, kiln_error *err) {
    const cube_capture *cube = (const cube_capture *)c;
    kiln_reflection reflection = {.name = cube->table->name,
                                  .record = cube->table->record,
                                  .resolution = cube->table->resolution,
                                  .sample_count = c->run->recipe->samples,
                                  .seed = c->run->recipe->seed,
                                  .anchor_count = c->hours.count,
                                  .anchors = c->hours.items,
                                  .cubes = (const uint16_t *const *)cube->cubes};
    return reflection_mips_fill(cube->cubes, c->hours.count, reflection.resolution, err) &&
           reflection_write(&c->target, &reflection, cube->table->anchors.count > 0, err);
}

static bool bake_reflection(bake_run *run, const reflection_table *table, kiln_error *err) {
    const world *scene = run_world(run, err);
    if (!scene)
        return false;
    float_list hours = recipe_hours(run->recipe, table->anchors);
    cube_capture cube = {
        .capture = {.run = run,
                    .name = table->label,
                    .subfolder = "reflections",
                    .scene = scene,
                    .hours = hours,
                    .texel_count = 6 * table->resolution * table->resolution,
                    .held_bytes = hours.count * cube_file_bytes(table->resolution) +
                                  reflection_mips_bytes(hours.count, table->resolution),
                    .target = {&reflection_kind, .bytes = hours.count * cube_file_bytes(table->resolution)},
                    .open = open_cubes,
                    .aim = aim,
                    .measure = measure,
                    .keep = keep,
                    .commit = commit},
        .table = table,
        .origin = world_relative(scene, dvec3_from(v3_from(table->record.position)))};
    hasher key = run_key(reflection_kind.name);
    hash_text(&key, table->name ? table->name : "");
    HASH_VALUE(&key, table->record);
    HASH_VALUE(&key, table->resolution);
    HASH_VALUE(&key, table->anchors.count);
    return capture_bake(&cube.capture, key, err);
}

bool bake_reflections(bake_run *run, kiln_error *err) {
    for (uint32_t i = 0; i < run->recipe->reflection.count; i++)
        if (!bake_reflection(run, &run->recipe->reflection.items[i], err))
            return false;
    return true;
}
