#include "bake/plate/writer.h"

#include "bake/plate/band.h"

/* Past this ratio of the farthest depth to the nearest, 16 bits would lose millimetres at the back. */
enum { WIDEST_INVERSE_RANGE = 64 };
enum { PLAIN_ROWS = 4 * BLOCK_SIDE, DENOISED_ROWS = 32 * BLOCK_SIDE };

typedef struct layer_file {
    plate_layer layer;
    uint32_t anchor;
    store_stream *stream;
} layer_file;

struct plate_writer {
    const plate_plan *plan;
    arena *memory;
    store_draft *draft;
    uint32_t file_count;
    layer_file *files; /* all but the depth */
    plate_tally *tally;
    float *depths; /* their format depends on them all */

    plate_band band;
    uint32_t rows_at_once, margin;
    uint32_t next_block, next_row; /* to arrive, and to be written */
    uint16_t *narrowed;            /* rows of a 16-bit layer */
    band_denoiser *cleaner;
    uint32_t *clean_color, *clean_sun;
};

static bool open_files(plate_writer *w, kiln_error *err) {
    const plates_table *table = w->plan->scene->table;
    for (plate_layer layer = PLATE_NORMAL; layer < PLATE_LAYER_COUNT; layer++) {
        uint32_t count = !table->wanted.has[layer] ? 0 : plate_layer_is_per_anchor(layer) ? table->anchors.count : 1;
        for (uint32_t anchor = 0; anchor < count; anchor++) {
            char name[32];
            plate_file_name(layer, anchor, name);
            layer_file *file = ARENA_APPEND(w->memory, w->files, w->file_count, err);
            if (!file || !(*file = (layer_file){layer, anchor, store_open(w->draft, name, err)}).stream)
                return false;
        }
    }
    return true;
}

static uint32_t band_rows(const plate_plan *plan, bool denoises) {
    return MIN(denoises ? DENOISED_ROWS + 2 * DENOISE_MARGIN : PLAIN_ROWS, plan->height);
}

size_t plate_writer_bytes(const plate_plan *plan) {
    bool denoises = plan->scene->table->denoise;
    size_t band_texel = sizeof(uint32_t) * plan->plane_count + sizeof(uint16_t) +
                        (denoises ? 3 * sizeof(vec3) + 2 * sizeof(uint32_t) : 0);
    return plan->width * (plan->height * sizeof(float) + band_rows(plan, denoises) * band_texel);
}

plate_writer *plate_writer_open(const plate_plan *plan, const store_target *target, denoiser *cleaner, arena *memory,
                                kiln_error *err) {
    plate_writer *w = ARENA_NEW(memory, plate_writer, 1, err);
    if (!w)
        return NULL;
    *w = (plate_writer){plan, memory, .rows_at_once = cleaner ? DENOISED_ROWS : PLAIN_ROWS,
                        .margin = cleaner ? DENOISE_MARGIN : 0};
    w->band = (plate_band){plan, 0, band_rows(plan, cleaner != NULL)};
    size_t band_texels = (size_t)plan->width * w->band.capacity;
    bool ok = (w->tally = arena_alloc(memory, 1, plate_tally_bytes(plan), err)) &&
              (w->depths = ARENA_NEW(memory, float, (size_t)plan->width * plan->height, err)) &&
              (w->band.words = ARENA_NEW(memory, uint32_t, band_texels * plan->plane_count, err)) &&
              (w->narrowed = ARENA_NEW(memory, uint16_t, band_texels, err));
    if (ok && cleaner)
        ok = (w->cleaner = band_denoiser_create(&w->band, cleaner, memory, err)) &&
             (w->clean_color = ARENA_NEW(memory, uint32_t, band_texels, err)) &&
             (w->clean_sun = ARENA_NEW(memory, uint32_t, band_texels, err));
    if (ok && (w->draft = store_begin(target, err)) && open_files(w, err))
        return w;
    plate_writer_close(w);
    return NULL;
}

void plate_writer_close(plate_writer *w) {
    if (w)
        store_abandon(w->draft);
}

static bool append_plain(plate_writer *w, const layer_file *file, size_t texels, kiln_error *err) {
    uint32_t plane = file->layer == PLATE_NORMAL ? PLANE_NORMAL
                     : file->layer == PLATE_ID   ? PLANE_ID
                                                 : plate_light_plane(w->plan, file->anchor, file->layer);
    const uint32_t *words = band_row(&w->band, plane, w->next_row);
    if (file->layer != PLATE_ID)
        return store_append(file->stream, words, texels * sizeof *words, err);
    for (size_t i = 0; i < texels; i++)
        w->narrowed[i] = (uint16_t)words[i];
    return store_append(file->stream, w->narrowed, texels * sizeof *w->narrowed, err);
}

static bool is_denoised(const plate_writer *w, const layer_file *file) {
    return w->cleaner && (file->layer == PLATE_COLOR || file->layer == PLATE_SUN);
}

static bool append_denoised(plate_writer *w, uint32_t end, uint32_t held_end, kiln_error *err) {
    size_t bytes = (size_t)(end - w->next_row) * w->plan->width * sizeof(uint32_t);
    for (uint32_t anchor = 0; anchor < w->plan->scene->light.channel_count; anchor++) {
        if (!band_denoise(w->cleaner, anchor, w->next_row, end, held_end, w->clean_color, w->clean_sun, err))
            return false;
        for (const layer_file *file = w->files; file < w->files + w->file_count; file++)
            if (is_denoised(w, file) && file->anchor == anchor &&
                !store_append(file->stream, file->layer == PLATE_COLOR ? w->clean_color : w->clean_sun, bytes, err))
                return false;
    }
    return true;
}

/* Writes the rows up to `end`, and keeps those that the denoiser will look back on. */
static bool write_rows(plate_writer *w, uint32_t end, uint32_t held_end, kiln_error *err) {
    size_t width = w->plan->width, texels = (end - w->next_row) * width;
    memcpy(w->depths + w->next_row * width, band_row(&w->band, PLANE_DEPTH, w->next_row), texels * sizeof(float));
    if (w->cleaner && !append_denoised(w, end, held_end, err))
        return false;
    bool ok = true;
#pragma omp parallel for schedule(dynamic)
    for (uint32_t i = 0; i < w->file_count; i++) {
        kiln_error own;
        if (is_denoised(w, &w->files[i]) || append_plain(w, &w->files[i], texels, &own))
            continue;
#pragma omp critical(plate_error)
        ok = fail(err, own.status, "%s: %s", own.file, own.message);
    }
    w->next_row = end;
    if (!ok || end == w->plan->height)
        return ok;
    uint32_t top = end - w->margin;
    for (uint32_t plane = 0; top < held_end && plane < w->plan->plane_count; plane++)
        memmove(band_row(&w->band, plane, w->band.top), band_row(&w->band, plane, top),
                (held_end - top) * width * sizeof(uint32_t));
    w->band.top = top;
    return true;
}

static void place_blocks(const plate_writer *w, uint32_t count, const uint32_t *words) {
#pragma omp parallel for
    for (uint32_t i = 0; i < count; i++) {
        plate_block area = plate_block_at(w->plan, w->next_block + i);
        for (uint32_t plane = 0; plane < w->plan->plane_count; plane++) {
            const uint32_t *from = words + ((size_t)i * w->plan->plane_count + plane) * BLOCK_TEXELS;
            for (uint32_t row = 0; row < area.height; row++)
                memcpy(band_row(&w->band, plane, area.top + row) + area.left, from + row * BLOCK_SIDE,
                       area.width * sizeof *from);
        }
    }
}

bool plate_writer_add(plate_writer *w, uint32_t block_count, const plate_tally *tally, const uint32_t *words,
                      kiln_error *err) {
    const plate_plan *plan = w->plan;
    plate_tally_add(plan, w->tally, tally);
    while (block_count) {
        uint32_t held_end = MIN(w->next_row + w->rows_at_once + w->margin, plan->height);
        uint32_t missing = (held_end + BLOCK_SIDE - 1) / BLOCK_SIDE * plan->blocks_across - w->next_block;
        uint32_t taken = MIN(block_count, missing);
        place_blocks(w, taken, words);
        w->next_block += taken;
        block_count -= taken;
        words += (size_t)taken * plan->plane_count * BLOCK_TEXELS;
        if (taken == missing &&
            !write_rows(w, held_end == plan->height ? held_end : held_end - w->margin, held_end, err))
            return false;
    }
    return true;
}

static bool write_depths(plate_writer *w, plate_record *record, file_entry *entry, kiln_error *err) {
    const plate_tally *found = w->tally;
    kiln_plate *plate = &record->plate;
    plate->depth_near = found->surface_texels ? 0.999f * found->nearest : plate->camera.near_plane;
    memcpy(plate->min, found->surface_texels ? found->min : plate->camera.origin, sizeof plate->min);
    memcpy(plate->max, found->surface_texels ? found->max : plate->camera.origin, sizeof plate->max);
    record->layers.float_depth = found->farthest > WIDEST_INVERSE_RANGE * found->nearest;

    size_t texels = (size_t)plate->width * plate->height;
    if (record->layers.float_depth)
        return store_add(w->draft, "depth.bin", w->depths, texels * sizeof(float), entry, err);
    store_stream *stream = store_open(w->draft, "depth.bin", err);
    size_t at_once = (size_t)plate->width * w->band.capacity;
    for (size_t first = 0; stream && first < texels; first += at_once) {
        size_t count = MIN(at_once, texels - first);
#pragma omp parallel for
        for (size_t i = 0; i < count; i++) {
            double depth = w->depths[first + i];
            w->narrowed[i] = depth > 0 ? (uint16_t)lrint(PLATE_DEPTH_STEPS * (plate->depth_near / depth)) : 0;
        }
        if (!store_append(stream, w->narrowed, count * sizeof *w->narrowed, err))
            return false;
    }
    return stream && store_close(stream, entry, err);
}

static plate_record record_of(const plate_plan *plan) {
    const plate_scene *scene = plan->scene;
    const plates_table *table = scene->table;
    const kiln_plate plate = {.view = plan->name,
                              .key = plan->key.hex,
                              .caller_key = table->key,
                              .width = plan->width,
                              .height = plan->height,
                              .frame_width = table->size[0],
                              .frame_height = table->size[1],
                              .overscan = (float)table->overscan,
                              .scale = (float)table->scale,
                              .camera = plan->camera,
                              .anchor_count = table->anchors.count,
                              .anchors = table->anchors.items,
                              .suns = scene->suns,
                              .object_count = scene->object_count,
                              .objects = scene->objects};
    return (plate_record){plate, table->wanted, table->sampling, table->denoise};
}

bool plate_writer_commit(plate_writer *w, kiln_error *err) {
    const plate_plan *plan = w->plan;
    plate_record record = record_of(plan);
    uint32_t anchors = record.plate.anchor_count;
    file_entry *entries = ARENA_NEW(w->memory, file_entry, PLATE_LAYER_COUNT * anchors, err);
    plate_round *rounds = ARENA_NEW(w->memory, plate_round, plan->round_count, err);
    if (!entries || !rounds || !write_depths(w, &record, &entries[PLATE_DEPTH * anchors], err))
        return false;
    for (const layer_file *file = w->files; file < w->files + w->file_count; file++)
        if (!store_close(file->stream, &entries[file->layer * anchors + file->anchor], err))
            return false;
    for (uint32_t i = 0; i < plan->round_count && (i == 0 || w->tally->running[i - 1]); i++)
        rounds[record.round_count++] = (plate_round){plan->round_samples[i], w->tally->running[i]};
    record.rounds = rounds;
    record.files = entries;
    record.mean_samples = (double)w->tally->samples / ((double)plan->width * plan->height);
    store_draft *draft = w->draft;
    w->draft = NULL;
    return store_commit(draft, plate_manifest(&record), err);
}
