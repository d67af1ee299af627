/* The texture baker: a shader is run over a node's texture coordinates, a band of rows at a time. */
#include "artifact/texture.h"
#include "bake/texture/setup.h"
#include "bake/work.h"
#include "base/report.h"
#include "image/half_png.h"
#include "image/raster.h"

enum { UNIT_SAMPLES = 1 << 19 };
enum { HELD_BYTES_PER_TEXEL = 21 }; /* of one layer: its halves, its coverage, its KTX2 file and its PNG's pixels */

typedef struct texture_plan {
    const texture_table *table;
    texel_shader shader;
    lighting light;
    kiln_texture description;
} texture_plan;

typedef struct texture_bake {
    bake_job *owner;
    texture_plan *plan;
    uint32_t further_count;
    texel_shader *further; /* for the clusters after the first */
    texture_writer writer;
    uint32_t band_rows, band_count;
    raster_image layer; /* of RGBA half floats */
    size_t covered, overlapped;
    clipping clipped;
} texture_bake;

static uint32_t rows_from(const texture_bake *b, uint32_t top) {
    return MIN(b->band_rows, b->plan->description.height - top);
}

static bool prepare(void *context, kiln_error *err) {
    texture_bake *b = context;
    bake_run *run = b->owner->run;
    const cluster_set *clusters = b->plan->shader.clusters;
    run_warn_of_unserved(run, b->owner->name, clusters);
    run_move_origin(run, clusters->origins[0]);
    bool ok = texel_shader_prepare(&b->plan->shader, err) &&
              (b->further = ARENA_NEW(&b->owner->memory, texel_shader, clusters->count - 1, err));
    for (uint32_t cluster = 1; ok && cluster < clusters->count; cluster++) {
        texel_shader *shader = &b->further[b->further_count++];
        ok = texture_setup_cluster(run, b->plan->table, clusters, cluster, shader, err) &&
             texel_shader_prepare(shader, err);
    }
    return ok;
}

static bool shade_band(void *context, uint32_t unit, void *result, kiln_error *err) {
    texture_bake *b = context;
    uint32_t top = unit % b->band_count * b->band_rows;
    bool ok = true;
    for (uint32_t i = 0; ok && i <= b->further_count; i++)
        ok = texel_shader_run(i ? &b->further[i - 1] : &b->plan->shader, &b->plan->light.channels[unit / b->band_count],
                              top, rows_from(b, top), result, err);
    return ok;
}

static bool finish_layer(texture_bake *b, kiln_error *err) {
    if (!b->covered)
        return fail_at(err, toml_where(b->plan->table->source, "size"), "the UVs of \"%s\" cover no texel at this size",
                       b->plan->table->node);
    arena scratch = {0};
    byte_span png;
    image_pixels pixels = {b->layer.width, b->layer.height, 4,
                           IMAGE_HALF,     b->layer.texels, .linear = !b->plan->table->png_is_srgb};
    bool ok = (b->writer.draft || texture_begin(&b->writer, &b->owner->target, err)) &&
              raster_pad(&b->layer, b->plan->table->padding, err) && half_png_encode(&scratch, &pixels, &png, err) &&
              texture_add_layer(&b->writer, &b->plan->description, b->layer.texels, png, err);
    arena_release(&scratch);
    return ok;
}

static bool keep_band(void *context, uint32_t unit, const void *result, kiln_error *err) {
    texture_bake *b = context;
    uint32_t band = unit % b->band_count, top = band * b->band_rows;
    size_t first = (size_t)top * b->layer.width;
    const shaded_texel *texel = result;
    if (band == 0)
        b->covered = b->overlapped = 0;
    for (size_t i = first; i < first + (size_t)rows_from(b, top) * b->layer.width; i++, texel++) {
        uint16_t *halves = (uint16_t *)b->layer.texels + 4 * i;
        float opacity = texel->opacity > 0 ? texel->opacity : 1;
        vec3 color = v3(texel->color.x / opacity, texel->color.y / opacity, texel->color.z / opacity);
        halves_from_rgb(color, halves);
        clipping_count(&b->clipped, v3_sum(v3_abs(color)), v3_largest(v3_abs(color)));
        halves[3] = half_from_float(texel->opacity);
        b->layer.coverage[i] = texel->samples ? RASTER_COVERED : RASTER_EMPTY;
        b->covered += texel->samples > 0;
        b->overlapped += texel->overlaps;
    }
    return band + 1 < b->band_count || finish_layer(b, err);
}

static void release_shader(void *shader) {
    texel_shader_release(shader);
    *(texel_shader *)shader = (texel_shader){0};
}

static bool plan_texture(bake_job *job, kiln_error *err) {
    texture_plan *p = job->plan;
    const texture_table *table = p->table = &job->run->recipe->texture.items[job->number];
    float_list hours = recipe_hours(job->run->recipe, table->anchors);
    if (!run_own(job->run, table, &p->shader, release_shader, err) || !texture_setup(job, table, &p->shader, err))
        return false;
    bool is_lit = texel_shader_uses_light(&p->shader);
    if (!job_compose_lighting(job, hours, false, &p->light, err))
        return false;
    p->description = (kiln_texture){table->name,
                                    table->node,
                                    table->size[0],
                                    table->size[1],
                                    table->uv_set,
                                    table->padding,
                                    is_lit ? hours.count : 1,
                                    hours.items,
                                    .png_is_srgb = table->png_is_srgb};
    if ((job->follows_sun = is_lit))
        hash_text(job_input(job, INPUT_SUN), hash_lighting(&p->light).sun.hex);
    hash_array(job_input(job, INPUT_ANCHORS), hours.items, p->description.layer_count, sizeof(float));
    hash_text(job_input(job, INPUT_SETTINGS), table->name);
    hash_text(job_input(job, INPUT_SETTINGS), table->node);
    JOB_SETTING(job, table->padding);
    JOB_SETTING(job, table->png_is_srgb);
    uint64_t texels = (uint64_t)table->size[0] * table->size[1];
    job->target.bytes = 10 * texels * p->description.layer_count;
    job->memory_bytes = (double)(HELD_BYTES_PER_TEXEL * texels);
    return true;
}

static work_outcome run_texture(bake_job *job, kiln_error *err) {
    texture_bake *b = job->work;
    *b = (texture_bake){job, job->plan};
    const kiln_texture *d = &b->plan->description;
    size_t texels = (size_t)d->width * d->height;
    uint32_t supersample = b->plan->table->supersample,
             tile_row_samples = TEXEL_TILE * d->width * supersample * supersample;
    b->band_rows = TEXEL_TILE * MIN(MAX(UNIT_SAMPLES / tile_row_samples, 1), d->height / TEXEL_TILE + 1);
    b->band_count = (d->height + b->band_rows - 1) / b->band_rows;
    b->layer =
        (raster_image){d->width, d->height, 4 * sizeof(uint16_t), ARENA_NEW(&job->memory, uint16_t, 4 * texels, err),
                       ARENA_NEW(&job->memory, uint8_t, texels, err)};
    work_list list = {arena_format(&job->memory, err, "texture %s", job->name),
                      job->target.key,
                      d->layer_count * b->band_count,
                      (size_t)b->band_rows * d->width * sizeof(shaded_texel),
                      b,
                      prepare,
                      shade_band,
                      keep_band,
                      .ignores_device = true};
    return b->layer.texels && b->layer.coverage && list.task ? work_run(job->run, &list, err) : WORK_FAILED;
}

static bool commit_texture(bake_job *job, kiln_error *err) {
    texture_bake *b = job->work;
    return texture_commit(&b->writer, &job->target, &b->plan->description, err);
}

static void summarise_texture(const bake_job *job) {
    const texture_bake *b = job->work;
    const kiln_texture *d = &b->plan->description;
    job_warn_of_clipping(job, b->clipped, NULL);
    if (b->overlapped)
        report(job->run->callbacks, KILN_MESSAGE_WARNING,
               "texture %s: the UVs of \"%s\" overlap in %zu of %zu texels, which show the first triangle there",
               job->name, d->node, b->overlapped, b->covered);
    report(job->run->callbacks, KILN_MESSAGE_RESULT, "%s: %u x %u texels, %.0f%% covered, %u layer%s, %.2f s",
           job->target.folder, d->width, d->height, 100 * (double)b->covered / d->width / d->height, d->layer_count,
           d->layer_count == 1 ? "" : "s", job->seconds);
}

/* The shader goes too, with the scene that it built for its rays: it uses no device, so it is never run again. */
static void end_texture(bake_job *job) {
    texture_bake *b = job->work;
    texture_abandon(&b->writer);
    for (uint32_t i = 0; i < b->further_count; i++)
        texel_shader_release(&b->further[i]);
    release_shader(&((texture_plan *)job->plan)->shader);
}

static uint32_t count_textures(const recipe *r) { return r->texture.count; }
static const char *name_texture(const recipe *r, uint32_t number) { return r->texture.items[number].name; }

const baker texture_baker = {.kind = &texture_kind,
                             .folder = "textures",
                             .revision = TEXTURE_REVISION,
                             .plan_bytes = sizeof(texture_plan),
                             .work_bytes = sizeof(texture_bake),
                             .count = count_textures,
                             .name = name_texture,
                             .plan = plan_texture,
                             .run = run_texture,
                             .commit = commit_texture,
                             .summarise = summarise_texture,
                             .end = end_texture};
