#include "image/image_codec.h"

#include <png.h>
#include <string.h>

static const bool SWAPS_WORDS = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__; /* PNG is big-endian */

static void ignore_warning(png_structp png, const char *text) { (void)png, (void)text; }

static void stop_reading(png_structp png, const char *text) {
    decoding_damaged(png_get_error_ptr(png), text);
    png_longjmp(png, 1);
}

static void take_bytes(png_structp png, png_bytep to, size_t size) {
    byte_span *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it is cut off");
    memcpy(to, rest->data, size);
    *rest = (byte_span){rest->data + size, rest->size - size};
}

static bool is_linear(png_structp png, png_infop info) {
    double gamma = 0;
    png_get_gAMA(png, info, &gamma);
    if (png_get_valid(png, info, PNG_INFO_sRGB) || (gamma > 0.43 && gamma < 0.48))
        return false;
    return (gamma > 0.95 && gamma < 1.05) || png_get_bit_depth(png, info) == 16;
}

static bool read_rows(png_structp png, png_infop info, decoding *job) {
    png_read_info(png, info);
    int kind = png_get_color_type(png, info);
    bool wide = job->keep_depth && png_get_bit_depth(png, info) == 16;
    bool has_alpha = (kind & PNG_COLOR_MASK_ALPHA) || png_get_valid(png, info, PNG_INFO_tRNS);
    job->channels = (kind & PNG_COLOR_MASK_COLOR ? 3 : 1) + has_alpha;
    job->linear = is_linear(png, info);
    if (!decoding_begin(job, png_get_image_width(png, info), png_get_image_height(png, info),
                        wide ? IMAGE_U16 : IMAGE_U8))
        return false;
    if (!job->rgba)
        return true;

    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    if (!wide)
        png_set_strip_16(png);
    else if (SWAPS_WORDS)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t pitch = (size_t)job->width * 4 * image_sample_bytes(job->sample);
    for (int pass = 0; pass < passes; pass++)
        for (size_t row = 0; row < job->height; row++)
            png_read_row(png, (png_bytep)job->rgba + row * pitch, NULL);
    png_read_end(png, NULL);
    return true;
}

static bool try_reading(png_structp png, png_infop info, decoding *job) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_rows(png, info, job);
}

bool read_png(decoding *job) {
    static const png_byte UNUSED_CHUNKS[] = "iCCP\0zTXt\0iTXt\0tEXt"; /* these may inflate to any size */
    byte_span rest = job->bytes;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, job, stop_reading, ignore_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info || fail(job->err, KILN_OUT_OF_MEMORY, "out of memory for a PNG reader");
    if (ok) {
        png_set_read_fn(png, &rest, take_bytes);
        png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, UNUSED_CHUNKS, sizeof UNUSED_CHUNKS / 5);
        ok = try_reading(png, info, job);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static void stop_writing(png_structp png, const char *text) {
    fail(png_get_error_ptr(png), KILN_OUT_OF_MEMORY, "cannot make a PNG image: %s", text);
    png_longjmp(png, 1);
}

static void put_bytes(png_structp png, png_bytep bytes, size_t size) {
    if (!growing_file_write(png_get_io_ptr(png), bytes, size))
        png_error(png, "out of memory");
}

static void flush_nothing(png_structp png) { (void)png; }

static void write_rows(png_structp png, png_infop info, const image_pixels *pixels) {
    static const int KINDS[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    size_t sample_bytes = image_sample_bytes(pixels->sample), pitch = sample_bytes * pixels->width * pixels->channels;
    png_set_IHDR(png, info, pixels->width, pixels->height, 8 * (int)sample_bytes, KINDS[pixels->channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (pixels->linear)
        png_set_gAMA_fixed(png, info, PNG_FP_1);
    else
        png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_set_compression_level(png, 2); /* rendered pixels are noisy, so a longer search finds little */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_write_info(png, info);
    if (SWAPS_WORDS)
        png_set_swap(png);
    for (size_t row = 0; row < pixels->height; row++)
        png_write_row(png, (png_const_bytep)pixels->samples + row * pitch);
    png_write_end(png, NULL);
}

static bool try_writing(png_structp png, png_infop info, const image_pixels *pixels) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_rows(png, info, pixels);
    return true;
}

bool image_encode_png(arena *memory, const image_pixels *pixels, byte_span *file, kiln_error *err) {
    if (!image_check_pixels(pixels, "PNG", 1 << IMAGE_U8 | 1 << IMAGE_U16, err))
        return false;
    growing_file draft = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, err, stop_writing, ignore_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info || fail(err, KILN_OUT_OF_MEMORY, "out of memory for a PNG writer");
    if (ok) {
        png_set_write_fn(png, &draft, put_bytes, flush_nothing);
        ok = try_writing(png, info, pixels);
    }
    png_destroy_write_struct(&png, &info);
    return growing_file_finish(&draft, ok, memory, file, err);
}
