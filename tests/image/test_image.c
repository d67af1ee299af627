#include "support/testing.h"

#include "base/half.h"
#include "image/image.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>
#include <png.h>
#include <tiffio.h>
#include <webp/encode.h>

enum { WIDTH = 19, HEIGHT = 37 }; /* odd, and more than one strip or block high */
typedef bool encoder(arena *memory, const image_pixels *pixels, byte_span *file, kiln_error *err);
#define BYTES(text) ((byte_span){(const uint8_t *)(text), sizeof(text) - 1})

static kiln_error err;

static uint8_t byte_at(size_t x, size_t y, size_t channel) { return (uint8_t)(3 * x + 2 * y + 40 * channel); }

/* What a sample decodes to; each type holds it exactly. */
static float value_at(image_sample sample, size_t x, size_t y, size_t channel) {
    float code = byte_at(x, y, channel);
    return sample == IMAGE_U8 ? code / 255 : sample == IMAGE_U16 ? (code * 256 + 200) / 65535 : code / 4 - 2;
}

static image_pixels ramp(image_sample sample, uint32_t channels) {
    void *samples = arena_alloc(test_memory(), (size_t)WIDTH * HEIGHT * channels, 4, NULL);
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT * channels; i++) {
        size_t x = i / channels % WIDTH, y = i / channels / WIDTH, channel = i % channels;
        float value = value_at(sample, x, y, channel);
        if (sample == IMAGE_U8)
            ((uint8_t *)samples)[i] = byte_at(x, y, channel);
        else if (sample == IMAGE_FLOAT)
            ((float *)samples)[i] = value;
        else
            ((uint16_t *)samples)[i] =
                sample == IMAGE_HALF ? half_from_float(value) : byte_at(x, y, channel) << 8 | 200;
    }
    return (image_pixels){WIDTH, HEIGHT, channels, sample, samples};
}

static byte_span encode(encoder *write, image_pixels pixels) {
    byte_span file;
    assert_ok(write(test_memory(), &pixels, &file, &err), err);
    return file;
}

static image_float decode_float(byte_span file) {
    image_float decoded;
    assert_ok(image_decode_float(test_memory(), file, "a", &decoded, &err), err);
    return decoded;
}

static image decode(byte_span file) {
    image decoded;
    assert_ok(image_decode(test_memory(), file, "a", &decoded, &err), err);
    return decoded;
}

static void assert_ramp(byte_span file, image_sample sample, uint32_t channels, double tolerance) {
    image_float decoded = decode_float(file);
    uint32_t width, height;
    assert_ok(image_measure(file, "a", &width, &height, &err), err);
    assert_true(width == WIDTH && height == HEIGHT && decoded.width == WIDTH && decoded.channels == channels);
    for (size_t i = 0; i < (size_t)WIDTH * HEIGHT * 4; i++) {
        size_t channel = i % 4 == 3 ? channels - 1 : channels < 3 ? 0 : i % 4;
        bool made_up = i % 4 == 3 && channels % 2;
        assert_near(decoded.rgba[i], made_up ? 1 : value_at(sample, i / 4 % WIDTH, i / 4 / WIDTH, channel), tolerance);
    }
}

static void what_is_written_reads_back_exactly(void **state) {
    (void)state;
    for (image_sample sample = IMAGE_U8; sample <= IMAGE_FLOAT; sample++)
        for (uint32_t channels = 1; channels <= 4; channels++) {
            encoder *write = sample <= IMAGE_U16 ? image_encode_png : image_encode_exr;
            assert_ramp(encode(write, ramp(sample, channels)), sample, channels, 0);
            assert_ramp(encode(image_encode_tiff, ramp(sample, channels)), sample, channels, 0);
        }
    byte_span file;
    image_pixels floats = ramp(IMAGE_FLOAT, 3);
    assert_refused(image_encode_png(test_memory(), &floats, &file, &err), err, "PNG cannot hold 3 channels of float");
}

static byte_span without_chunk(byte_span png, const char *name, size_t size) {
    uint8_t *copy = arena_copy(test_memory(), png.data, png.size, NULL), *at = memmem(copy, png.size, name, 4);
    memmove(at - 4, at + 8 + size, png.size - (size_t)(at + 8 + size - copy));
    return (byte_span){copy, png.size - 12 - size};
}

static void a_png_is_linear_by_its_chunks_or_else_its_depth(void **state) {
    (void)state;
    for (image_sample sample = IMAGE_U8; sample <= IMAGE_U16; sample++) {
        image_pixels pixels = ramp(sample, 3);
        byte_span marked_srgb = encode(image_encode_png, pixels);
        pixels.linear = true;
        assert_true(decode(encode(image_encode_png, pixels)).linear);
        assert_false(decode(marked_srgb).linear);
        assert_int_equal(decode(without_chunk(marked_srgb, "sRGB", 1)).linear, sample == IMAGE_U16);
        assert_int_equal(decode(marked_srgb).rgba[6], byte_at(1, 0, 2));
    }
}

static void a_palette_png_keeps_its_transparency(void **state) {
    (void)state;
    uint8_t file[256], palette[] = {9, 8, 7, 0, 1, 2, 3, 128};
    png_image header = {NULL, PNG_IMAGE_VERSION, 2, 1, PNG_FORMAT_RGBA_COLORMAP, .colormap_entries = 2};
    png_alloc_size_t size = sizeof file;
    assert_true(png_image_write_to_memory(&header, file, &size, 0, (uint8_t[]){0, 1}, 0, palette));
    assert_memory_equal(decode((byte_span){file, size}).rgba, palette, sizeof palette);
}

static byte_span kept(void *bytes, size_t size, void (*release)(void *)) {
    byte_span copy = {arena_copy(test_memory(), bytes, size, NULL), size};
    release(bytes);
    return copy;
}

static byte_span jpeg_ramp(uint32_t channels, bool progressive) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct writer = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL, *samples = (void *)ramp(IMAGE_U8, channels).samples;
    unsigned long size = 0;
    jpeg_create_compress(&writer);
    jpeg_mem_dest(&writer, &bytes, &size);
    writer.image_width = WIDTH;
    writer.image_height = HEIGHT;
    writer.input_components = (int)channels;
    writer.in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
    jpeg_set_defaults(&writer);
    jpeg_set_quality(&writer, 100, TRUE);
    if (progressive)
        jpeg_simple_progression(&writer);
    jpeg_start_compress(&writer, TRUE);
    for (size_t y = 0; y < HEIGHT; y++)
        jpeg_write_scanlines(&writer, (JSAMPROW[]){samples + y * WIDTH * channels}, 1);
    jpeg_finish_compress(&writer);
    jpeg_destroy_compress(&writer);
    return kept(bytes, size, free);
}

static byte_span webp_ramp(void) {
    uint8_t *bytes;
    size_t size = WebPEncodeLosslessRGBA(ramp(IMAGE_U8, 4).samples, WIDTH, HEIGHT, 4 * WIDTH, &bytes);
    return kept(bytes, size, WebPFree);
}

static void jpeg_and_webp_decode(void **state) {
    (void)state;
    assert_ramp(jpeg_ramp(1, false), IMAGE_U8, 1, 2.5 / 255);
    assert_ramp(jpeg_ramp(3, true), IMAGE_U8, 3, 2.5 / 255);
    assert_ramp(webp_ramp(), IMAGE_U8, 4, 0);
    image decoded;
    assert_refused(image_decode(test_memory(), jpeg_ramp(4, false), "a", &decoded, &err), err, "it is CMYK");
}

static void a_big_endian_tiff_of_tiled_planes_decodes(void **state) {
    (void)state;
    enum { TILE = 16 };
    const char *path = path_join(test_memory(), test_folder(), "a.tif", NULL);
    TIFF *tiff = TIFFOpen(path, "wb");
    const uint32_t fields[][2] = {{TIFFTAG_IMAGEWIDTH, WIDTH},
                                  {TIFFTAG_IMAGELENGTH, HEIGHT},
                                  {TIFFTAG_TILEWIDTH, TILE},
                                  {TIFFTAG_TILELENGTH, TILE},
                                  {TIFFTAG_BITSPERSAMPLE, 16},
                                  {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE},
                                  {TIFFTAG_SAMPLESPERPIXEL, 3},
                                  {TIFFTAG_ORIENTATION, ORIENTATION_BOTLEFT},
                                  {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        TIFFSetField(tiff, fields[i][0], fields[i][1]);
    for (uint16_t plane = 0; plane < 3; plane++)
        for (uint32_t top = 0; top < HEIGHT; top += TILE)
            for (uint32_t left = 0; left < WIDTH; left += TILE) {
                uint16_t tile[TILE * TILE];
                for (size_t i = 0; i < COUNT_OF(tile); i++)
                    tile[i] = byte_at(left + i % TILE, HEIGHT - 1 - top - i / TILE, plane) << 8 | 200;
                TIFFWriteTile(tiff, tile, left, top, 0, plane);
            }
    TIFFClose(tiff);
    byte_span file;
    assert_true(file_read(test_memory(), path, 1 << 20, &file, NULL));
    assert_ramp(file, IMAGE_U16, 3, 0);
}

/* A run-length row, then a plain row with a repeat mark. */
#define RADIANCE_ROWS                                                                                                  \
    "\2\2\0\10"                                                                                                        \
    "\210\200"                                                                                                         \
    "\2\1\2\206\3"                                                                                                     \
    "\210\0"                                                                                                           \
    "\210\201"                                                                                                         \
    "\100\200\377\177"                                                                                                 \
    "\1\1\1\6"                                                                                                         \
    "\11\11\11\0"

static void radiance_rows_of_every_kind_decode_without_a_half_step(void **state) {
    (void)state;
    image_float sky =
        decode_float(BYTES("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\nEXPOSURE=2\n\n-Y 2 +X 8\n" RADIANCE_ROWS));
    assert_true(sky.width == 8 && sky.height == 2 && sky.linear);
    assert_memory_equal(sky.rgba + 4, ((float[]){1, 2 / 128.0f, 0, 1, 1, 3 / 128.0f, 0, 1}), 32);
    assert_memory_equal(sky.rgba + 56, ((float[]){0.125f, 0.25f, 255 / 512.0f, 1, 0, 0, 0, 1}), 32);
    image_float turned = decode_float(BYTES("#?RGBE\r\n\r\n+Y 2 -X 8\r\n" RADIANCE_ROWS));
    for (size_t i = 0; i < 16; i++)
        assert_memory_equal(turned.rgba + 4 * i, sky.rgba + 4 * (15 - i), 16);
}

static void wrong_files_are_refused_by_name(void **state) {
    (void)state;
    image_float sky;
    image decoded;
    const struct {
        byte_span file;
        const char *words;
    } cases[] = {{BYTES(""), "a.hdr: not a PNG, JPEG, WebP, Radiance"},
                 {BYTES("#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 1\n1234"), "its FORMAT is not"},
                 {BYTES("#?RADIANCE\n\n+X 1 -Y 1\n1234"), "expected its size"},
                 {BYTES("#?RADIANCE\n\n-Y 20000 +X 20000\n"), "the image is 20000 x 20000; the limits are"},
                 {BYTES("v/1\1\2\0\0\0name\0type\0\377\377\377\177"), "OpenEXR image: it is cut off"},
                 {BYTES("#?RADIANCE\n\n-Y 0 +X 1\n"), "the image is 1 x 0"},
                 {BYTES("#?RADIANCE\n\n-Y 1 +X 8\n\2\2\0\10\211\0"), "a run does not fit its row"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(image_decode_float(test_memory(), cases[i].file, "a.hdr", &sky, &err), err, cases[i].words);
    assert_refused(image_decode(test_memory(), cases[1].file, "a", &decoded, &err), err, "found Radiance");
}

/* A cut that loses only bytes after the last pixel may pass, but never with other pixels. */
static void cut_or_changed_files_never_pass_as_others(void **state) {
    (void)state;
    const byte_span files[] = {encode(image_encode_png, ramp(IMAGE_U8, 4)),
                               encode(image_encode_exr, ramp(IMAGE_HALF, 3)),
                               encode(image_encode_tiff, ramp(IMAGE_U16, 3)),
                               jpeg_ramp(3, false),
                               jpeg_ramp(3, true),
                               webp_ramp(),
                               BYTES("#?RADIANCE\n\n-Y 2 +X 8\n" RADIANCE_ROWS)};
    unsigned seed = 1;
    for (const byte_span *file = files; file < files + COUNT_OF(files); file++) {
        image_float whole = decode_float(*file), part;
        for (size_t size = 0; size < file->size; size++) {
            arena memory = {0};
            if (image_decode_float(&memory, (byte_span){arena_copy(&memory, file->data, size, NULL), size}, "a", &part,
                                   NULL)) {
                assert_true(size + 4 >= file->size);
                assert_memory_equal(part.rgba, whole.rgba, sizeof(float[4]) * whole.width * whole.height);
            }
            uint8_t *changed = arena_copy(&memory, file->data, file->size, NULL);
            changed[size] ^= 1 << rand_r(&seed) % 8;
            err.message[0] = 0;
            assert_true(image_decode_float(&memory, (byte_span){changed, file->size}, "a", &part, &err) ||
                        err.message[0]);
            arena_release(&memory);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back_exactly),
        cmocka_unit_test(a_png_is_linear_by_its_chunks_or_else_its_depth),
        cmocka_unit_test(a_palette_png_keeps_its_transparency),
        cmocka_unit_test(jpeg_and_webp_decode),
        cmocka_unit_test(a_big_endian_tiff_of_tiled_planes_decodes),
        cmocka_unit_test(radiance_rows_of_every_kind_decode_without_a_half_step),
        cmocka_unit_test(wrong_files_are_refused_by_name),
        cmocka_unit_test(cut_or_changed_files_never_pass_as_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
