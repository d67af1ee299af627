#include "renderman/raster/film.h"

#include "renderman/lanes.h"

film_options film_defaults(void) {
    return (film_options){{2, 2}, FILTER_CATMULL_ROM, {2, 2}, {0, 1, 0, 1}, 1, 1, .color_levels = {0, 255, 0, 255, 0}};
}

static float cubic_filter(float x, float b, float c) {
    if (x < 1)
        return (((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x + 6 - 2 * b) / 6;
    return x < 2 ? (((-b - 6 * c) * x + 6 * b + 30 * c) * x * x - (12 * b + 48 * c) * x + 8 * b + 24 * c) / 6 : 0;
}

/* At `x` pixels from the centre, which is `share` of the way to the filter's edge. */
static float filter_weight(filter_kind kind, float x, float share) {
    switch (kind) {
    case FILTER_TRIANGLE:
        return 1 - share;
    case FILTER_CATMULL_ROM:
        return cubic_filter(x, 0, 0.5f);
    case FILTER_GAUSSIAN:
        return expf(-2 * share * share);
    case FILTER_SINC:
        return x > 0 ? sinf(PI_F * x) / (PI_F * x) * cosf(PI_F / 2 * share) : 1;
    case FILTER_MITCHELL:
        return cubic_filter(2 * share, 1.0f / 3, 1.0f / 3);
    case FILTER_BLACKMAN_HARRIS:
        return 0.35875f + 0.48829f * cosf(PI_F * share) + 0.14128f * cosf(2 * PI_F * share) +
               0.01168f * cosf(3 * PI_F * share);
    default:
        return 1;
    }
}

static void start_axis(film_axis *axis, filter_kind kind, float width, uint32_t samples, uint32_t pixels) {
    float radius = maxf(width / 2, 0.75f / (float)samples); /* never so narrow that it holds no sample */
    *axis = (film_axis){(int32_t)samples, (int32_t)(samples * pixels),
                        (int32_t)maxf(ceilf((radius - 0.5f) * (float)samples - 0.5f), 0)};
    for (int32_t i = 0; i < axis->samples + 2 * axis->margin; i++) {
        float x = fabsf(((float)(i - axis->margin) + 0.5f) / (float)samples - 0.5f);
        axis->weights[i] = x < radius ? filter_weight(kind, x, x / radius) : 0;
    }
}

static size_t pixel_bytes(const image_pixels *pixels) {
    return pixels->channels * (pixels->sample == IMAGE_U8 ? 1 : pixels->sample == IMAGE_U16 ? 2 : sizeof(float));
}

static bool start_layer(arena *memory, film *f, uint32_t index, kiln_error *err) {
    static const uint32_t channels[] = {
        [DISPLAY_RGB] = 3, [DISPLAY_RGBA] = 4, [DISPLAY_ALPHA] = 1, [DISPLAY_DEPTH] = 1};
    const display *d = &f->options->displays[index];
    struct film_layer *layer = &f->layers[index];
    layer->levels = d->has_quantizer           ? d->levels
                    : d->mode == DISPLAY_DEPTH ? f->options->depth_levels
                                               : f->options->color_levels;
    bool floats = layer->levels.one == 0 || layer->levels.max == layer->levels.min || d->format == DISPLAY_EXR;
    if (floats && d->format == DISPLAY_PNG)
        return fail_at(err, d->where,
                       "a PNG file cannot hold floats; use Quantize with 255 or 65535, or write TIFF or EXR");
    layer->image = (image_pixels){(uint32_t)(f->pixels.high[0] - f->pixels.low[0]),
                                  (uint32_t)(f->pixels.high[1] - f->pixels.low[1]),
                                  channels[d->mode],
                                  floats                    ? IMAGE_FLOAT
                                  : layer->levels.max > 255 ? IMAGE_U16
                                                            : IMAGE_U8,
                                  .linear = f->options->gamma == 1,
                                  .premultiplied = true};
    return (layer->image.samples =
                arena_alloc(memory, (size_t)layer->image.width * layer->image.height, pixel_bytes(&layer->image), err));
}

bool film_start(arena *memory, const film_options *options, uint32_t width, uint32_t height, film *f, kiln_error *err) {
    *f = (film){options};
    for (int axis = 0; axis < 2; axis++) {
        uint32_t size = axis ? height : width;
        start_axis(&f->axes[axis], options->filter, options->filter_width[axis], options->samples[axis], size);
        f->pixels.low[axis] = (int32_t)clampf(ceilf((float)size * options->crop[2 * axis]), 0, (float)size - 1);
        f->pixels.high[axis] = (int32_t)clampf(ceilf((float)size * options->crop[2 * axis + 1]),
                                               (float)f->pixels.low[axis] + 1, (float)size);
    }
    for (uint32_t i = 0; i < options->display_count; i++)
        if (!start_layer(memory, f, i, err))
            return false;
    return true;
}

int_box film_samples_for(const film *f, int_box pixels) {
    int_box area;
    for (int i = 0; i < 2; i++) {
        const film_axis *axis = &f->axes[i];
        area.low[i] = MAX(pixels.low[i] * axis->samples - axis->margin, 0);
        area.high[i] = MIN(pixels.high[i] * axis->samples + axis->margin, axis->total);
    }
    return area;
}

/* The samples that count towards one pixel, along one axis. */
typedef struct filter_taps {
    int32_t first, count;
    const float *weights;
    float scale;
} filter_taps;

static inline filter_taps taps_for(const film_axis *axis, int32_t pixel) {
    int32_t start = pixel * axis->samples - axis->margin, first = MAX(start, 0);
    filter_taps taps = {first, MIN(start + axis->samples + 2 * axis->margin, axis->total) - first,
                        axis->weights + (first - start)};
    float sum = 0;
    for (int32_t i = 0; i < taps.count; i++)
        sum += taps.weights[i];
    taps.scale = 1 / sum;
    return taps;
}

typedef float pixel_row[FILM_WIDEST_BUCKET][4];

static inline void filter_row(const sample_block *samples, filter_taps down, const filter_taps *across, int32_t count,
                              pixel_row out) {
    float column_sums[4 * FILM_MOST_SAMPLES * (FILM_WIDEST_BUCKET + FILM_WIDEST_FILTER)];
    size_t floats = 4 * (size_t)(samples->area.high[0] - samples->area.low[0]);
    const float *row = (const float *)samples->rgba + (size_t)(down.first - samples->area.low[1]) * floats;
    memset(column_sums, 0, floats * sizeof(float));
    for (int32_t tap = 0; tap < down.count; tap++, row += floats) {
        float weight = down.weights[tap] * down.scale;
        for (size_t i = 0; i < floats; i++)
            column_sums[i] += weight * row[i];
    }
    for (int32_t x = 0; x < count; x++) {
        typedef float four __attribute__((vector_size(16), aligned(4), may_alias));
        const four *columns = (const four *)column_sums + (across[x].first - samples->area.low[0]);
        four sum = {0};
        for (int32_t tap = 0; tap < across[x].count; tap++)
            sum += across[x].weights[tap] * columns[tap];
        *(four *)out[x] = sum * across[x].scale;
    }
}

static inline void expose(const film_options *options, int32_t count, pixel_row row) {
    for (int32_t x = 0; (options->gain != 1 || options->gamma != 1) && x < count; x++)
        for (int c = 0; c < 3; c++)
            row[x][c] = options->gamma == 1 ? options->gain * row[x][c]
                                            : lane_pow(maxf(options->gain * row[x][c], 0), 1 / options->gamma);
}

static float nearest_depth(const film *f, const sample_block *samples, int32_t x, int32_t y) {
    int32_t width = samples->area.high[0] - samples->area.low[0], across = f->axes[0].samples,
            down = f->axes[1].samples;
    const float *first = samples->depth + (y * down - samples->area.low[1]) * width + x * across - samples->area.low[0];
    float nearest = INFINITY;
    for (int32_t i = 0; i < across * down; i++)
        nearest = minf(first[i / across * width + i % across], nearest);
    return nearest;
}

/* The layer's channels of one row, packed. */
static inline void pick_channels(const film *f, const display *d, const sample_block *samples, int32_t left, int32_t y,
                                 int32_t count, pixel_row row, float *out) {
    for (int32_t x = 0; d->mode == DISPLAY_RGB && x < count; x++)
        memcpy(out + 3 * x, row[x], sizeof row[x]);
    for (int32_t x = 0; d->mode == DISPLAY_RGBA && x < count; x++)
        for (int c = 0; c < 4; c++) /* PNG alone does not multiply colour by alpha */
            out[4 * x + c] = d->format == DISPLAY_PNG && c < 3 && row[x][3] > 0 ? row[x][c] / row[x][3] : row[x][c];
    for (int32_t x = 0; d->mode >= DISPLAY_ALPHA && x < count; x++)
        out[x] = d->mode == DISPLAY_ALPHA ? row[x][3] : nearest_depth(f, samples, left + x, y);
}

static inline void store_row(const struct film_layer *layer, size_t first, size_t count, float *values) {
    const quantizer q = layer->levels;
    void *samples = (void *)layer->image.samples;
    if (layer->image.sample == IMAGE_FLOAT) {
        memcpy((float *)samples + first, values, count * sizeof *values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        float noise = q.dither * (2 * unit_from_bits(scramble((uint32_t)first + (uint32_t)i)) - 1);
        values[i] = clampf(q.zero + (q.one - q.zero) * values[i] + noise, q.min, q.max) + 0.5f;
    }
    if (layer->image.sample == IMAGE_U8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)samples)[first + i] = (uint8_t)(int32_t)values[i];
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)samples)[first + i] = (uint16_t)(int32_t)values[i];
}

VECTOR_CLONES void film_develop(const film *f, int_box pixels, const sample_block *samples) {
    int32_t left = pixels.low[0], count = pixels.high[0] - left;
    filter_taps across[FILM_WIDEST_BUCKET];
    for (int32_t x = 0; x < count; x++)
        across[x] = taps_for(&f->axes[0], left + x);
    for (int32_t y = pixels.low[1]; f->options->display_count && y < pixels.high[1]; y++) {
        pixel_row row;
        float packed[4 * FILM_WIDEST_BUCKET];
        filter_row(samples, taps_for(&f->axes[1], y), across, count, row);
        expose(f->options, count, row);
        for (uint32_t i = 0; i < f->options->display_count; i++) {
            const image_pixels *to = &f->layers[i].image;
            size_t first = (size_t)(y - f->pixels.low[1]) * to->width + (size_t)(left - f->pixels.low[0]);
            pick_channels(f, &f->options->displays[i], samples, left, y, count, row, packed);
            store_row(&f->layers[i], first * to->channels, (size_t)count * to->channels, packed);
        }
    }
}

bool film_starts_blank(const film *f) {
    for (uint32_t i = 0; i < f->options->display_count; i++) {
        const quantizer *q = &f->layers[i].levels;
        if (f->options->displays[i].mode == DISPLAY_DEPTH || q->zero != 0 || q->min != 0 || fabsf(q->dither) > 0.5f)
            return false;
    }
    return true;
}

static const struct {
    const file_kind *kind;
    bool (*encode)(arena *, const image_pixels *, byte_span *, kiln_error *);
} FILE_FORMATS[] = {[DISPLAY_TIFF] = {&TIFF_FILE, image_encode_tiff},
                    [DISPLAY_PNG] = {&PNG_FILE, image_encode_png},
                    [DISPLAY_EXR] = {&EXR_FILE, image_encode_exr}};

bool film_claim(const film_options *options, session *run, kiln_error *err) {
    for (const display *d = options->displays; d < options->displays + options->display_count; d++)
        if (!ledger_claim(&run->files, d->path, run->out, FILE_FORMATS[d->format].kind, err))
            return error_locate(err, d->where);
    return true;
}

bool film_write(const film *f, session *run, kiln_error *err) {
    for (uint32_t i = 0; i < f->options->display_count; i++) {
        const display *d = &f->options->displays[i];
        const image_pixels *pixels = &f->layers[i].image;
        arena scratch = {0};
        byte_span file;
        bool ok = FILE_FORMATS[d->format].encode(&scratch, pixels, &file, err) && create_parent_folder(d->path, err) &&
                  file_write(d->path, file.data, file.size, err) && ledger_wrote(&run->files, d->path, err);
        arena_release(&scratch);
        if (!ok)
            return error_locate(err, d->where);
        report(run->callbacks, KILN_MESSAGE_RESULT, "%s: %u x %u pixels", d->path, pixels->width, pixels->height);
    }
    return true;
}
