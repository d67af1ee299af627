/* The texture baker: a shader is run over a node's texture coordinates, a band of rows at a time. */
#include "artifact/texture.h"
#include "bake/bakers.h"
#include "bake/texture/setup.h"
#include "bake/work.h"
#include "base/half.h"
#include "image/half_png.h"
#include "image/raster.h"
#include "scene/compose.h"

enum { UNIT_SAMPLES = 1 << 19 };
enum { HELD_BYTES_PER_TEXEL = 21 }; /* of one layer: its halves, its coverage, its KTX2 file and its PNG's pixels */

typedef struct texture_bake {
    bake_run *run;
    const texture_table *table;
    arena memory;
    texel_shader shader;
    lighting light;
    kiln_texture description;
    store_target target;
    texture_writer writer;
    uint32_t band_rows, band_count;
    raster_image layer; /* of RGBA half floats */
    size_t covered, overlapped;
} texture_bake;

static uint32_t rows_from(const texture_bake *b, uint32_t top) {
    return MIN(b->band_rows, b->description.height - top);
}

static bool prepare(void *context, kiln_error *err) {
    return texel_shader_prepare(&((texture_bake *)context)->shader, err);
}

static bool shade_band(void *context, uint32_t unit, void *result, kiln_error *err) {
    texture_bake *b = context;
    uint32_t top = unit % b->band_count * b->band_rows;
    return texel_shader_run(&b->shader, &b->light.channels[unit / b->band_count], top, rows_from(b, top), result, err);
}

static bool finish_layer(texture_bake *b, kiln_error *err) {
    if (!b->covered)
        return fail_at(err, toml_where(b->table->source, "size"), "the UVs of \"%s\" cover no texel at this size",
                       b->table->node);
    arena scratch = {0};
    byte_span png;
    image_pixels pixels = {b->layer.width, b->layer.height, 4,
                           IMAGE_HALF,     b->layer.texels, .linear = !b->table->png_is_srgb};
    bool ok = (b->writer.draft || texture_begin(&b->writer, &b->target, err)) &&
              raster_pad(&b->layer, b->table->padding, err) && half_png_encode(&scratch, &pixels, &png, err) &&
              texture_add_layer(&b->writer, &b->description, b->layer.texels, png, err);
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
        for (uint32_t part = 0; part < 3; part++)
            halves[part] = half_from_float(v3_axis(texel->color, part) / (texel->opacity > 0 ? texel->opacity : 1));
        halves[3] = half_from_float(texel->opacity);
        b->layer.coverage[i] = texel->samples ? RASTER_COVERED : RASTER_EMPTY;
        b->covered += texel->samples > 0;
        b->overlapped += texel->overlaps;
    }
    return band + 1 < b->band_count || finish_layer(b, err);
}

static work_outcome shade_all(texture_bake *b, const char *task, kiln_error *err) {
    const kiln_texture *d = &b->description;
    size_t texels = (size_t)d->width * d->height;
    uint32_t tile_row_samples = TEXEL_TILE * d->width * b->table->supersample * b->table->supersample;
    b->band_rows = TEXEL_TILE * MIN(MAX(UNIT_SAMPLES / tile_row_samples, 1), d->height / TEXEL_TILE + 1);
    b->band_count = (d->height + b->band_rows - 1) / b->band_rows;
    b->layer =
        (raster_image){d->width, d->height, 4 * sizeof(uint16_t), ARENA_NEW(&b->memory, uint16_t, 4 * texels, err),
                       ARENA_NEW(&b->memory, uint8_t, texels, err)};
    if (!b->layer.texels || !b->layer.coverage)
        return WORK_FAILED;
    work_list list = {task,
                      b->target.key,
                      d->layer_count * b->band_count,
                      (size_t)b->band_rows * d->width * sizeof(shaded_texel),
                      b,
                      prepare,
                      shade_band,
                      keep_band,
                      .ignores_device = true};
    work_outcome outcome = work_run(b->run, &list, err);
    if (outcome != WORK_DONE)
        return outcome;
    if (b->overlapped)
        report(b->run->callbacks, KILN_MESSAGE_WARNING,
               "%s: the UVs of \"%s\" overlap in %zu of %zu texels, which show the first triangle there", task,
               b->table->node, b->overlapped, b->covered);
    return texture_commit(&b->writer, &b->target, d, err) ? WORK_DONE : WORK_FAILED;
}

static bool describe(texture_bake *b, kiln_error *err) {
    const texture_table *table = b->table;
    float_list hours = recipe_hours(b->run->recipe, table->anchors);
    hasher key = run_key(texture_kind.name);
    if (!texture_setup(b->run, table, &b->shader, &key, err) ||
        !compose_lighting(b->run->recipe, &(recipe_sky){0}, hours, false, &b->memory, &b->light, err))
        return false;
    bool is_lit = texel_shader_uses_light(&b->shader);
    b->description = (kiln_texture){table->name,
                                    table->node,
                                    table->size[0],
                                    table->size[1],
                                    table->uv_set,
                                    table->padding,
                                    is_lit ? hours.count : 1,
                                    hours.items,
                                    .png_is_srgb = table->png_is_srgb};
    for (uint32_t i = 0; is_lit && i < hours.count; i++) {
        HASH_VALUE(&key, b->light.channels[i].sun_direction);
        HASH_VALUE(&key, b->light.channels[i].sun_irradiance);
    }
    hash_array(&key, hours.items, b->description.layer_count, sizeof(float));
    hash_text(&key, table->name);
    hash_text(&key, table->node);
    HASH_VALUE(&key, table->padding);
    HASH_VALUE(&key, table->png_is_srgb);
    b->target = (store_target){&texture_kind, .key = hasher_finish(&key),
                               .bytes = (uint64_t)10 * table->size[0] * table->size[1] * b->description.layer_count};
    return true;
}

static bool bake_texture(texture_bake *b, kiln_error *err) {
    double start = clock_seconds();
    const kiln_texture *d = &b->description;
    const char *task = arena_format(&b->memory, err, "texture %s", b->table->name);
    if (!task || !describe(b, err) ||
        !(b->target.folder = arena_format(&b->memory, err, "%s/textures/%s", b->run->out, d->name)))
        return false;
    store_decision decision = run_decide(b->run, &b->target, (double)HELD_BYTES_PER_TEXEL * d->width * d->height, err);
    work_outcome outcome = decision == STORE_BAKE        ? shade_all(b, task, err)
                           : decision == STORE_UNCHANGED ? WORK_DONE
                                                         : WORK_FAILED;
    if (outcome != WORK_DONE)
        return outcome == WORK_SHARED;
    double seconds = clock_seconds() - start;
    if (decision == STORE_UNCHANGED)
        report(b->run->callbacks, KILN_MESSAGE_RESULT, "%s: unchanged", b->target.folder);
    else
        report(b->run->callbacks, KILN_MESSAGE_RESULT, "%s: %u x %u texels, %.0f%% covered, %u layer%s, %.2f s",
               b->target.folder, d->width, d->height, 100 * (double)b->covered / d->width / d->height, d->layer_count,
               d->layer_count == 1 ? "" : "s", seconds);
    run_announce(
        b->run, (kiln_bake_result){texture_kind.name, d->name, b->target.folder, decision == STORE_UNCHANGED, seconds});
    return true;
}

static bool each_texture(bake_run *run, bool (*act)(texture_bake *b, kiln_error *err), kiln_error *err) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < run->recipe->texture.count; i++) {
        texture_bake b = {run, &run->recipe->texture.items[i]};
        ok = act(&b, err);
        texture_abandon(&b.writer);
        texel_shader_release(&b.shader);
        arena_release(&b.memory);
    }
    return ok;
}

bool check_textures(bake_run *run, kiln_error *err) { return each_texture(run, describe, err); }
bool bake_textures(bake_run *run, kiln_error *err) { return each_texture(run, bake_texture, err); }
