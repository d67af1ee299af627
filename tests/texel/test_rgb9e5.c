#include "support/testing.h"
#include "texel/rgb9e5.h"

static void known_values_have_their_bits(void **state) {
    (void)state;
    assert_int_equal(rgb9e5_pack(v3(0, 0, 0)), 0);
    assert_int_equal(rgb9e5_pack(v3(1, 0.5f, 0.25f)), 256u | 128u << 9 | 64u << 18 | 16u << 27);
    assert_int_equal(rgb9e5_pack(v3(0x1p-24f, 0, 0)), 1);
    assert_int_equal(rgb9e5_pack(v3(0.9999f, 0, 0)), 256u | 16u << 27); /* rounds into the next exponent */
}

static void values_out_of_range_are_clamped(void **state) {
    (void)state;
    assert_int_equal(rgb9e5_pack(v3_all(INFINITY)), 0xffffffffu);
    assert_int_equal(rgb9e5_pack(v3(-1, NAN, -0.0f)), 0);
    assert_int_equal(rgb9e5_pack(v3(NAN, 1, -5)), rgb9e5_pack(v3(0, 1, 0)));
    assert_near(rgb9e5_unpack(0xffffffffu).z, 65408, 0);
}

static void every_value_lands_on_the_nearest_step(void **state) {
    (void)state;
    for (uint32_t bits = float_bits(1e-9f); bits < float_bits(RGB9E5_MAX); bits += 997) {
        vec3 value = v3_scale(v3(0.37f, 1, 0.011f), bits_float(bits));
        uint32_t packed = rgb9e5_pack(value);
        double step = ldexp(1, (int)(packed >> 27) - 24);
        assert_true(v3_largest(v3_abs(v3_sub(rgb9e5_unpack(packed), value))) <= step / 2);
        assert_true((packed >> 9 & 511) >= 256 || packed >> 27 == 0); /* no digit is wasted */
        assert_int_equal(rgb9e5_pack(rgb9e5_unpack(packed)), packed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_values_have_their_bits),
        cmocka_unit_test(values_out_of_range_are_clamped),
        cmocka_unit_test(every_value_lands_on_the_nearest_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
