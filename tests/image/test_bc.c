#include "support/testing.h"

#include "base/vec3.h"
#include "image/bc_encode.h"
#include "texel/bc_decode.h"

#include <omp.h>

static const texel_format FORMATS[] = {TEXEL_BC4, TEXEL_BC5, TEXEL_BC7};

static uint8_t *new_bytes(size_t count) { return ARENA_NEW(test_memory(), uint8_t, count, NULL); }

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

/* Ramps, under noise that grows from none on the left to the whole range on the right, with flat and clipped areas. */
static bc_source mixed_image(texel_format format, uint32_t width, uint32_t height) {
    uint32_t channels = bc_source_channels(format), random = 5;
    uint8_t *texels = new_bytes((size_t)width * height * channels), *to = texels;
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++) {
            float spread = exp2f(9 * (float)x / (float)width) - 1, shared = (float)next_random(&random) / 65536 - 0.5f;
            for (uint32_t c = 0; c < channels; c++) {
                float own = (float)next_random(&random) / 65536 - 0.5f, ramp = (float)((y / 3 * 7 + c * 90) % 300) - 20;
                *to++ = y / 8 % 7 == 6
                            ? 77
                            : (uint8_t)clampf(ramp + spread * mixf(shared, own, (float)(y / 4 % 4) / 4), 0, 255);
            }
        }
    return (bc_source){format, width, height, texels};
}

static uint8_t *encoded(const bc_source *source, uint32_t lanes) {
    uint8_t *blocks = new_bytes(texel_image_bytes(source->format, source->width, source->height));
    bc_encode_in_lanes(source, lanes, blocks);
    return blocks;
}

static int largest_error(const bc_source *source) {
    size_t count = (size_t)source->width * source->height, channels = bc_source_channels(source->format);
    uint8_t *rgba = new_bytes(4 * count);
    bc_decode(source->format, encoded(source, bc_widest_lanes()), source->width, source->height, rgba);
    int largest = 0;
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(rgba[4 * i + 3], 255);
        for (size_t c = 0; c < MIN(channels, 3); c++)
            largest = MAX(largest, __builtin_abs(rgba[4 * i + c] - source->texels[i * channels + c]));
    }
    return largest;
}

static void test_bytes_are_the_same_at_any_width_and_thread_count(void **state) {
    (void)state;
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        bc_source source =
            FORMATS[f] == TEXEL_BC7 ? mixed_image(FORMATS[f], 203, 117) : mixed_image(FORMATS[f], 603, 450);
        omp_set_num_threads(1);
        const uint8_t *expected = encoded(&source, 4);
        omp_set_num_threads(3);
        for (uint32_t lanes = 4; lanes <= bc_widest_lanes(); lanes *= 2)
            assert_memory_equal(encoded(&source, lanes), expected,
                                texel_image_bytes(source.format, source.width, source.height));
    }
}

static void test_a_band_encodes_as_it_does_in_the_whole(void **state) {
    (void)state;
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        bc_source whole = mixed_image(FORMATS[f], 100, 64), band = whole;
        band.height = 12;
        band.texels += (size_t)20 * 100 * bc_source_channels(whole.format);
        assert_memory_equal(encoded(&band, bc_widest_lanes()),
                            encoded(&whole, bc_widest_lanes()) + texel_image_bytes(whole.format, 100, 20),
                            texel_image_bytes(whole.format, 100, 12));
    }
}

static void test_bc7_uses_every_opaque_mode_and_stays_opaque(void **state) {
    (void)state;
    bc_source source = mixed_image(TEXEL_BC7, 256, 128);
    const uint8_t *blocks = encoded(&source, bc_widest_lanes());
    unsigned modes = 0;
    for (size_t i = 0; i < (size_t)64 * 32; i++)
        modes |= 1u << __builtin_ctz(blocks[16 * i]);
    assert_int_equal(modes, 0x7f);
    for (size_t i = 0; i < (size_t)64 * 32; i++) {
        uint8_t texels[16][4];
        bc_decode_block(TEXEL_BC7, blocks + 16 * i, texels);
        for (int k = 0; k < 16; k++)
            assert_int_equal(texels[k][3], 255);
    }
}

static void test_solid_blocks_are_exact(void **state) {
    (void)state;
    uint8_t *texels = new_bytes((size_t)256 * 64);
    for (size_t i = 0; i < (size_t)256 * 64; i++)
        texels[i] = (uint8_t)(i / 64 + i % 4 * 85);
    assert_int_equal(largest_error(&(bc_source){TEXEL_BC7, 4, 1024, texels}), 0);
}

/* What a faint pattern mostly consists of. */
static void test_bc7_keeps_two_neighbouring_colours_exactly(void **state) {
    (void)state;
    enum { BLOCKS = 3000 };
    uint8_t *texels = new_bytes((size_t)BLOCKS * 64);
    uint32_t random = 1;
    for (size_t block = 0; block < BLOCKS; block++) {
        uint32_t pattern = next_random(&random);
        for (size_t c = 0; c < 3; c++) {
            uint32_t first = 8 + next_random(&random) % 240, second = first + next_random(&random) % 3 - 1;
            for (size_t i = 0; i < 16; i++)
                texels[64 * block + 4 * i + c] = (uint8_t)(pattern >> i & 1 ? second : first);
        }
    }
    assert_int_equal(largest_error(&(bc_source){TEXEL_BC7, 4, 4 * BLOCKS, texels}), 0);
}

static void test_bc4_keeps_a_range_of_seven_exactly(void **state) {
    (void)state;
    uint8_t *texels = new_bytes((size_t)256 * 8 * 16);
    uint32_t random = 1;
    for (size_t i = 0; i < (size_t)256 * 8 * 16; i++) {
        uint32_t value = (uint32_t)(i / 128) + next_random(&random) % (i / 16 % 8 + 1);
        texels[i] = (uint8_t)MIN(value, 255);
    }
    assert_int_equal(largest_error(&(bc_source){TEXEL_BC4, 4, 256 * 8 * 4, texels}), 0);
}

static void test_bc4_keeps_a_range_of_five_exactly_beside_zeros(void **state) {
    (void)state;
    uint8_t *texels = new_bytes((size_t)240 * 16);
    uint32_t random = 1;
    for (size_t i = 0; i < (size_t)240 * 16; i++)
        texels[i] = next_random(&random) % 3 ? (uint8_t)(255 - i / 16 - next_random(&random) % 6) : 0;
    assert_int_equal(largest_error(&(bc_source){TEXEL_BC4, 4, 240 * 4, texels}), 0);
}

static void test_images_smaller_than_a_block(void **state) {
    (void)state;
    const uint8_t texels[] = {10, 200, 30, 0, 11, 200, 30, 0};
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++)
        assert_int_equal(largest_error(&(bc_source){FORMATS[f], 1, 1, texels}), 0);
    assert_int_equal(largest_error(&(bc_source){TEXEL_BC7, 1, 2, texels}), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_bytes_are_the_same_at_any_width_and_thread_count),
                                       cmocka_unit_test(test_a_band_encodes_as_it_does_in_the_whole),
                                       cmocka_unit_test(test_bc7_uses_every_opaque_mode_and_stays_opaque),
                                       cmocka_unit_test(test_solid_blocks_are_exact),
                                       cmocka_unit_test(test_bc7_keeps_two_neighbouring_colours_exactly),
                                       cmocka_unit_test(test_bc4_keeps_a_range_of_seven_exactly),
                                       cmocka_unit_test(test_bc4_keeps_a_range_of_five_exactly_beside_zeros),
                                       cmocka_unit_test(test_images_smaller_than_a_block)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
