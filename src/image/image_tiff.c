#include "base/vec3.h"
#include "image/image_codec.h"

#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>

enum { LARGEST_SPARE_BLOCK = 64 << 20 }; /* how much larger than its image a tile may be */

typedef struct tiff_file {
    growing_file bytes; /* borrowed, and never written, when reading */
    char fault[256];
} tiff_file;

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t size) {
    growing_file *file = handle;
    size_t count = file->at < file->size ? MIN((size_t)size, file->size - file->at) : 0;
    if (count)
        memcpy(to, file->data + file->at, count);
    file->at += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *bytes, tmsize_t size) {
    return growing_file_write(handle, bytes, (size_t)size) ? size : -1;
}

static toff_t seek_to(thandle_t handle, toff_t offset, int whence) {
    growing_file *file = handle;
    return file->at = offset + (whence == SEEK_CUR ? file->at : whence == SEEK_END ? file->size : 0);
}

static toff_t size_of(thandle_t handle) { return ((growing_file *)handle)->size; }
static int close_nothing(thandle_t handle) { return (void)handle, 0; }

/* Keeps the first message. Returning 1 keeps the library from printing it. */
PRINTF_LIKE(4, 0) static int note_fault(TIFF *tiff, void *fault, const char *where, const char *format, va_list list) {
    (void)tiff, (void)where;
    if (fault && !*(char *)fault)
        vsnprintf(fault, sizeof((tiff_file *)0)->fault, format, list);
    return 1;
}

static TIFF *open_tiff(tiff_file *file, const char *mode) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_fault, file->fault);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_fault, NULL);
    TIFF *tiff = TIFFClientOpenExt("image", mode, &file->bytes, read_bytes, write_bytes, seek_to, close_nothing,
                                   size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

static uint16_t short_field(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* Strips and tiles are both blocks, each with all the samples of its pixels or with one. */
typedef struct tiff_layout {
    uint32_t colors, planes, block_samples, block_width, block_height;
    image_sample sample;
    bool tiled, bottom_first, right_first;
} tiff_layout;

static void place_row(const tiff_layout *layout, decoding *job, const float *values, uint32_t left, uint32_t y,
                      uint32_t plane) {
    float *row = (float *)job->rgba + (size_t)(layout->bottom_first ? job->height - 1 - y : y) * job->width * 4;
    for (uint32_t x = left; x < MIN(left + layout->block_width, job->width); x++, values += layout->block_samples) {
        float *pixel = row + (size_t)(layout->right_first ? job->width - 1 - x : x) * 4;
        if (plane == 0)
            pixel[3] = 1;
        for (uint32_t channel = plane; channel < MIN(plane + layout->block_samples, job->channels); channel++)
            pixel[channel < layout->colors ? channel : 3] = values[channel - plane];
        if (layout->colors == 1)
            pixel[1] = pixel[2] = pixel[0];
    }
}

static bool read_blocks(TIFF *tiff, const tiff_layout *layout, decoding *job, uint8_t *block, float *values) {
    size_t row_samples = (size_t)layout->block_width * layout->block_samples;
    size_t pitch = row_samples * image_sample_bytes(layout->sample);
    for (uint32_t plane = 0; plane < layout->planes; plane++)
        for (uint32_t top = 0; top < job->height; top += layout->block_height)
            for (uint32_t left = 0; left < job->width; left += layout->block_width) {
                uint32_t rows = MIN(layout->block_height, job->height - top);
                tmsize_t size = (tmsize_t)(pitch * rows);
                tmsize_t got = layout->tiled
                                   ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block, size)
                                   : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block, size);
                if (got != size)
                    return false;
                for (uint32_t y = 0; y < rows; y++) {
                    image_samples_to_float(block + y * pitch, layout->sample, row_samples, values);
                    place_row(layout, job, values, left, top + y, plane);
                }
            }
    return true;
}

static bool read_plain(TIFF *tiff, tiff_file *file, image_sample sample, uint32_t colors, decoding *job) {
    uint16_t orientation = short_field(tiff, TIFFTAG_ORIENTATION), samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    bool planar = short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE, tiled = TIFFIsTiled(tiff);
    tiff_layout layout = {.colors = colors,
                          .planes = planar ? job->channels : 1,
                          .block_samples = planar ? 1 : samples,
                          .block_width = tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : job->width,
                          .block_height =
                              tiled ? long_field(tiff, TIFFTAG_TILELENGTH) : long_field(tiff, TIFFTAG_ROWSPERSTRIP),
                          .sample = sample,
                          .tiled = tiled,
                          .bottom_first = orientation == ORIENTATION_BOTLEFT || orientation == ORIENTATION_BOTRIGHT,
                          .right_first = orientation == ORIENTATION_TOPRIGHT || orientation == ORIENTATION_BOTRIGHT};
    size_t row_samples = (size_t)layout.block_width * layout.block_samples;
    arena scratch = {0};
    uint8_t *block = arena_alloc(&scratch, row_samples * MIN(layout.block_height, job->height),
                                 image_sample_bytes(sample), job->err);
    float *values = block ? ARENA_NEW(&scratch, float, row_samples, job->err) : NULL;
    bool ok = values && (read_blocks(tiff, &layout, job, block, values) || decoding_damaged(job, file->fault));
    arena_release(&scratch);
    return ok;
}

/* Palettes, YCbCr, CMYK and depths under 8 bits, which the library turns into bytes. */
static bool read_converted(TIFF *tiff, tiff_file *file, decoding *job) {
    uint32_t *packed = job->rgba;
    if (!TIFFReadRGBAImageOriented(tiff, job->width, job->height, packed, ORIENTATION_TOPLEFT, 1))
        return decoding_damaged(job, file->fault);
    for (size_t i = 0; i < (size_t)job->width * job->height; i++) {
        uint8_t rgba[4] = {TIFFGetR(packed[i]), TIFFGetG(packed[i]), TIFFGetB(packed[i]), TIFFGetA(packed[i])};
        memcpy(&packed[i], rgba, sizeof rgba);
    }
    return true;
}

static bool read_first_image(TIFF *tiff, tiff_file *file, decoding *job) {
    uint16_t model = short_field(tiff, TIFFTAG_PHOTOMETRIC), samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    uint16_t bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE), kind = short_field(tiff, TIFFTAG_SAMPLEFORMAT);
    uint32_t colors = model == PHOTOMETRIC_MINISBLACK || model == PHOTOMETRIC_MINISWHITE ? 1 : 3;
    bool floats = kind == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32);
    bool plain = (model == PHOTOMETRIC_MINISBLACK || model == PHOTOMETRIC_RGB) && samples >= colors &&
                 (floats || (kind == SAMPLEFORMAT_UINT && (bits == 8 || bits == 16)));
    image_sample sample = floats ? (bits == 16 ? IMAGE_HALF : IMAGE_FLOAT) : bits == 16 ? IMAGE_U16 : IMAGE_U8;
    job->channels = colors + (samples > colors && model != PHOTOMETRIC_SEPARATED);
    job->linear = floats;
    const char *wrap_modes = NULL;
    if (TIFFGetField(tiff, TIFFTAG_PIXAR_WRAPMODES, &wrap_modes) && wrap_modes)
        snprintf(job->wrap_modes, sizeof job->wrap_modes, "%s", wrap_modes);
    if (short_field(tiff, TIFFTAG_ORIENTATION) > ORIENTATION_BOTLEFT)
        return decoding_damaged(job, "it is stored column by column; save it upright");
    if (!decoding_begin(job, long_field(tiff, TIFFTAG_IMAGEWIDTH), long_field(tiff, TIFFTAG_IMAGELENGTH),
                        plain ? IMAGE_FLOAT : IMAGE_U8))
        return false;
    uint64_t block_bytes = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    if (block_bytes == 0 || block_bytes > (uint64_t)job->width * job->height * 16 + LARGEST_SPARE_BLOCK)
        return decoding_damaged(job, "its tiles or strips do not suit its size");
    return !job->rgba || (plain ? read_plain(tiff, file, sample, colors, job) : read_converted(tiff, file, job));
}

bool read_tiff(decoding *job) {
    tiff_file file = {.bytes = {.data = (uint8_t *)job->bytes.data, .size = job->bytes.size}};
    TIFF *tiff = open_tiff(&file, "rm");
    if (!tiff)
        return decoding_damaged(job, file.fault);
    bool ok = read_first_image(tiff, &file, job);
    TIFFClose(tiff);
    return ok;
}

static bool write_rows(TIFF *tiff, const image_pixels *pixels) {
    bool floats = pixels->sample == IMAGE_HALF || pixels->sample == IMAGE_FLOAT;
    size_t sample_bytes = image_sample_bytes(pixels->sample), pitch = sample_bytes * pixels->width * pixels->channels;
    uint16_t alpha = pixels->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, pixels->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, pixels->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, (int)pixels->channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)sample_bytes);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, floats ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, pixels->channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, floats ? PREDICTOR_NONE : PREDICTOR_HORIZONTAL);
    if (pixels->channels % 2 == 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    if (pixels->wrap_modes)
        TIFFSetField(tiff, TIFFTAG_PIXAR_WRAPMODES, pixels->wrap_modes);
    enum { STRIP_ROWS = 32 };
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, STRIP_ROWS);

    uint8_t *strip = malloc(pitch * STRIP_ROWS); /* a copy, since the library may alter what it is given */
    bool ok = strip != NULL;
    for (uint32_t top = 0; ok && top < pixels->height; top += STRIP_ROWS) {
        size_t size = pitch * MIN((uint32_t)STRIP_ROWS, pixels->height - top);
        memcpy(strip, (const uint8_t *)pixels->samples + top * pitch, size);
        ok = TIFFWriteEncodedStrip(tiff, top / STRIP_ROWS, strip, (tmsize_t)size) >= 0;
    }
    free(strip);
    return ok && TIFFFlush(tiff);
}

bool image_encode_tiff(arena *memory, const image_pixels *pixels, byte_span *file, kiln_error *err) {
    if (!image_check_pixels(pixels, "TIFF", ~0u, err))
        return false;
    tiff_file draft = {0};
    TIFF *tiff = open_tiff(&draft, "w");
    bool ok = tiff && write_rows(tiff, pixels);
    if (tiff)
        TIFFClose(tiff);
    if (!ok)
        fail(err, KILN_OUT_OF_MEMORY, "cannot make a TIFF image: %s", draft.fault[0] ? draft.fault : "out of memory");
    return growing_file_finish(&draft.bytes, ok, memory, file, err);
}
