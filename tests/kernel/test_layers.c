#include "support/testing.h"

#include "kernel/layers.h"

#define UP v3(0, 1, 0)
#define EAST v3(1, 0, 0)
#define SOUTH v3(0, 0, 1)

static const k_layer typical[] = {
    {K_LAYER_VALUE, 3, 40, 1, {0}},
    {K_LAYER_FBM, 3, 40, 1, {0}},
    {K_LAYER_FIBRE, 3, 0, 1, {2400, 800, 6000, 120, 4800, 80, 0.06f, 0.04f, 0.07f, 0.01f}},
    {K_LAYER_CRINKLE, 3, 0, 1, {300, 650, 0.15f, 0.06f}},
    {K_LAYER_WALL_MOTTLE, 3, 0, 1, {2.5f, 7, 400, 1400, 250, 36, 0.12f, 0.05f, 0.016f, 0.006f}},
    {K_LAYER_GRIME, 3, 0, 1, {160, 800, 0.9f, 0.84f, 0.76f, 1.03f, 1.02f, 1, 1.2f, 0.65f}},
    {K_LAYER_COAT_WOBBLE, 3, 0, 1, {800, 48, 20, 0.5f, 1}},
    {K_LAYER_PLANK_WOOD, 3, 0, 1, {0.15f, 60, 0.03f, 80, 600, 0.3f, 0.4f, 0.4f, 0.45f, 2.5f}},
    {K_LAYER_SCRATCH, 3, 0, 1, {800, 20, 55, 2400}},
    {K_LAYER_BARK, 3, 0, 1, {0}},
    {K_LAYER_LEAF, 3, 0, 1, {0}},
};
#define KINDS (sizeof typical / sizeof *typical)

static k_material wearing(k_layer layer) {
    k_material m = k_default_material();
    m.layers[m.layer_count++] = layer;
    return m;
}

static k_material wearing_kind(uint32_t kind) { return wearing(typical[kind - K_LAYER_VALUE]); }

static k_look look_at(const k_material *m, vec3 at, float footprint) {
    k_look look = k_plain_look(m, UP);
    k_apply_layers(m, at, v2(at.x, at.z), footprint, footprint, EAST, SOUTH, &look);
    return look;
}

/* Spread evenly through a cube of side `size` about the origin. */
static vec3 scattered(int i, float size) {
    return v3_scale(
        v3(fmod(i * 0.8191725134, 1) - 0.5, fmod(i * 0.6710436067, 1) - 0.5, fmod(i * 0.5497004779, 1) - 0.5), size);
}

static float noise(vec3 p, float frequency) { return k_noise(v3_scale(p, frequency), 1); }
static float pair(vec3 p, float f, float g) { return 0.6f * noise(p, f) + 0.4f * noise(p, g); }

static float four_octaves(vec3 q) {
    float sum = 0;
    for (int i = 1; i <= 4; i++, q = v3_add(v3_scale(q, 2.03f), v3(1.7f, 9.2f, 3.1f)))
        sum += ldexpf(noise(q, 1), -i);
    return sum;
}

static float slope_along(vec3 p, float frequency, vec3 axis) {
    vec3 q = v3_scale(p, frequency);
    return (noise(v3_madd(q, axis, 0.35f), 1) - noise(v3_madd(q, axis, -0.35f), 1)) / 0.7f;
}

static void test_noise_is_uniform_at_lattice_points_and_smooth_between(void **state) {
    (void)state;
    double sum = 0, squares = 0, products[3] = {0};
    const vec3 axes[] = {EAST, UP, SOUTH};
    for (int i = 0; i < 32768; i++) {
        vec3 at = v3(i % 32 - 16, (i >> 5) % 32 - 16, (i >> 10) - 16);
        float value = noise(at, 1);
        sum += value;
        squares += squared(value - 0.5f);
        for (int axis = 0; axis < 3; axis++) {
            float next = noise(v3_add(at, axes[axis]), 1);
            products[axis] += (value - 0.5) * (next - 0.5);
            assert_near(noise(v3_madd(at, axes[axis], 0.25f), 1), mixf(value, next, 0.15625f), 1e-6);
        }
    }
    assert_near(sum / 32768, 0.5, 4 * sqrt(1 / 12.0 / 32768));
    assert_within(squares / 32768, 1 / 12.0, 0.02);
    for (int axis = 0; axis < 3; axis++)
        assert_near(products[axis] / squares, 0, 4 / sqrt(32768));
}

static void test_tints_follow_their_formulas(void **state) {
    (void)state;
    for (int i = 0; i < 50; i++) {
        vec3 at = scattered(i, 1), p = v3_add(at, v3(0.003f, 0.003f, 0));
        float thread = 0.6f * noise(v3(2400 * p.x, 800 * p.y, 2400 * p.z), 1) + 0.4f * noise(p, 6000);
        float clean = smooth_step(0.35f, 0.75f, pair(p, 160, 800));
        const float tints[] = {[K_LAYER_VALUE] = 2 * noise(p, 40),
                               [K_LAYER_FBM] = 2 * four_octaves(v3_scale(p, 40)),
                               [K_LAYER_FIBRE] = 1 + 0.06f * (thread - 0.5f) + 0.04f * (noise(p, 120) - 0.5f),
                               [K_LAYER_CRINKLE] = 1,
                               [K_LAYER_WALL_MOTTLE] =
                                   1 + 0.12f * (pair(p, 2.5f, 7) - 0.5f) + 0.05f * (pair(p, 400, 1400) - 0.5f),
                               [K_LAYER_GRIME] = mixf(0.84f, 1.02f, clean),
                               [K_LAYER_COAT_WOBBLE] = 1,
                               [K_LAYER_BARK] = 0.75f + 0.5f * four_octaves(v3_scale(p, 300)),
                               [K_LAYER_LEAF] = 0.7f + 0.6f * four_octaves(v3(12 * at.x, 12 * at.z, 2))};
        for (uint32_t kind = K_LAYER_VALUE; kind <= K_LAYER_LEAF; kind++) {
            k_material m = wearing_kind(kind);
            m.layers[0].amplitude = 0.5f;
            k_look look = look_at(&m, at, 0);
            if (kind != K_LAYER_PLANK_WOOD && kind != K_LAYER_SCRATCH)
                assert_near(look.base.y, 0.5 * mixf(1, tints[kind], 0.5f), 1e-4);
            if (kind == K_LAYER_GRIME)
                assert_near(look.roughness, mixf(0.5f, 0.5f * sqrtf(mixf(1.2f, 0.65f, clean)), 0.5f), 1e-4);
        }
    }
}

static float bark_height(vec3 p) { return 0.0006f * four_octaves(v3(200 * p.x, 60 * p.y, 200 * p.z)); }

static void test_normals_lean_away_from_the_slope(void **state) {
    (void)state;
    for (int i = 0; i < 100; i++) {
        vec3 at = scattered(i, 0.1f), p = v3_add(at, v3(0.003f, 0.003f, 0)), e = i % 2 ? EAST : SOUTH;
        float step = i % 2 ? K_RELIEF_STEP : -K_RELIEF_STEP; /* the way that basis_about(UP) points */
        const struct {
            uint32_t kind;
            float slope;
        } cases[] = {
            {K_LAYER_FIBRE, 0.07f * slope_along(p, 4800, e) + 0.01f * slope_along(p, 80, e)},
            {K_LAYER_CRINKLE, 0.15f * slope_along(p, 300, e) + 0.06f * slope_along(p, 650, e)},
            {K_LAYER_WALL_MOTTLE, 0.016f * slope_along(p, 250, e) + 0.006f * slope_along(p, 36, e)},
            {K_LAYER_COAT_WOBBLE, slope_along(p, 800, e) + 0.5f * slope_along(p, 48, e) + slope_along(p, 20, e)},
            {K_LAYER_BARK, (bark_height(v3_madd(at, e, step)) - bark_height(at)) / step},
            {K_LAYER_PLANK_WOOD, 0},
            {K_LAYER_SCRATCH, 0}};
        for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
            k_material m = wearing_kind(cases[c].kind);
            m.layers[0].amplitude = 2;
            vec3 normal = look_at(&m, at, 0).normal;
            assert_near(v3_length(normal), 1, 1e-5);
            assert_near(v3_dot(normal, e) / normal.y, -2 * cases[c].slope, 1e-3);
        }
    }
}

static void test_a_leaf_has_ribs_across_v(void **state) {
    (void)state;
    k_material m = wearing_kind(K_LAYER_LEAF);
    double lean = 0;
    for (int i = 0; i < 400; i++) { /* along one rib's flank, where the noise averages out */
        float u = 0.05f * (float)i;
        lean += look_at(&m, v3(u, 0, (1.3f - 3 * u) / 40), 0).normal.z / 400;
    }
    assert_within(lean, 0.00008 * 40 * 12 * pow(sin(1.3), 11) * cos(1.3), 0.05);
}

static void test_planks_have_dark_seams_and_ignore_height(void **state) {
    (void)state;
    k_material m = wearing((k_layer){K_LAYER_PLANK_WOOD, 0, 0, 1, {0.25f, 60, 0.03f, 80, 600, 0, 0, 0.4f}});
    assert_near(look_at(&m, v3(0.3f, 0, -0.5f), 0).base.x, 0.5 * 0.78 * 1.08 * 0.4, 1e-5);
    assert_near(look_at(&m, v3(0.3f, 0, 0.25f * 0.003f), 0).base.x, 0.5 * 0.78 * 1.08 * 0.7, 1e-5);
    assert_near(look_at(&m, v3(0.3f, 0, 0.1f), 0).base.x, 0.5 * 0.78 * 1.08, 1e-5);
    assert_near(look_at(&m, v3(0.3f, 0, 0.1f), 0).roughness, 0.5 * sqrt(0.85), 1e-5);
    m = wearing_kind(K_LAYER_PLANK_WOOD);
    assert_near(look_at(&m, v3(0.3f, 0, 0.1f), 0).base.x, look_at(&m, v3(0.3f, 7.7f, 0.1f), 0).base.x, 0);
}

static void test_scratches_wear_the_coat_if_there_is_one(void **state) {
    (void)state;
    k_material m = wearing_kind(K_LAYER_SCRATCH);
    m.clearcoat = 1;
    int specks = 0;
    float roughest = 0;
    for (int i = 0; i < 40000; i++) {
        k_look look = look_at(&m, scattered(i, 1), 0);
        assert_near(look.roughness, 0.5, 0);
        roughest = maxf(roughest, look.clearcoat_roughness);
        specks += fabsf(look.base.x - 0.51f) < 1e-6f;
    }
    assert_near(specks, 60, 4 * sqrt(60));
    assert_near(roughest, sqrt(4 * 0.05 * 0.05 + 0.02), 1e-6);
}

static void test_a_wide_footprint_gives_the_mean(void **state) {
    (void)state;
    for (size_t kind = 0; kind < KINDS; kind++) {
        k_material m = wearing(typical[kind]);
        double base = 0, roughness = 0;
        for (int i = 0; i < 20000; i++) {
            k_look look = look_at(&m, scattered(i, 400), 0);
            base += look.base.z / 20000;
            roughness += look.roughness / 20000;
        }
        for (int i = 0; i < 4; i++) {
            k_look wide = look_at(&m, scattered(i, 3), 10);
            assert_within(wide.base.z, base, 0.01);
            assert_within(wide.roughness, roughness, 0.01);
            assert_near(wide.normal.y, 1, 0);
        }
    }
}

static void test_thresholded_patterns_fade_to_their_integrals(void **state) {
    (void)state;
    double grime = 0, line = 0, smudge = 0;
    for (int i = 0; i < 100000; i++) {
        vec3 p = scattered(i, 100);
        float coarse = noise(p, 1), fine = noise(p, 3.7f);
        grime += smooth_step(0.35f, 0.75f, 0.6f * coarse + 0.4f * fine) / 1e5;
        line += (1 - smooth_step(0, 0.045f, fabsf(fine - 0.5f))) / 1e5;
        smudge += smooth_step(0.52f, 0.78f, 0.65f * coarse + 0.35f * fine) / 1e5;
    }
    assert_near(K_GRIME_MEAN, grime, 0.004);
    assert_near(K_SCRATCH_LINE_MEAN, line, 0.004);
    assert_near(K_SMUDGE_MEAN, smudge, 0.004);
}

static void test_inert_layers_change_nothing(void **state) {
    (void)state;
    const k_layer inert[] = {{K_LAYER_NONE, 1, 9, 1, {1}},
                             {K_LAYER_FLOW, 1, 9, 1, {1}},
                             {K_LAYER_BARK, 1, 9, 0, {1}},
                             {K_LAYER_PLANK_WOOD, 1, 9, 1, {0, 60}},
                             {K_LAYER_COAT_WOBBLE, 1, 9, 1, {0, 48, 20, 1, 1}}};
    for (size_t i = 0; i < sizeof inert / sizeof *inert; i++) {
        k_material m = wearing(inert[i]);
        k_look plain = k_plain_look(&m, UP), look = look_at(&m, scattered(5, 1), 0);
        assert_memory_equal(&look, &plain, sizeof look);
    }
}

static void test_layers_stack_and_stay_finite_far_away(void **state) {
    (void)state;
    k_material value = wearing_kind(K_LAYER_VALUE), bark = wearing_kind(K_LAYER_BARK), both = value;
    both.layers[both.layer_count++] = bark.layers[0];
    vec3 at = scattered(3, 1);
    assert_near(look_at(&both, at, 0).base.x, 2 * look_at(&value, at, 0).base.x * look_at(&bark, at, 0).base.x, 1e-6);
    for (size_t kind = 0; kind < KINDS; kind++) {
        k_material m = wearing(typical[kind]);
        m.layers[0].seed = UINT32_MAX;
        k_look look = look_at(&m, v3(1e9f, -1e9f, 1e7f), 0);
        assert_true(isfinite(v3_sum(look.base) + v3_sum(look.normal) + look.roughness));
    }
}

static void test_any_seed_keeps_fine_detail(void **state) {
    (void)state;
    k_material m = wearing((k_layer){K_LAYER_VALUE, 4000000000u, 500, 1, {0}});
    float first = look_at(&m, v3(0, 0, 0), 0).base.x;
    assert_true(look_at(&m, v3(0.001f, 0, 0), 0).base.x != first);
    m.layers[0].seed++;
    assert_true(look_at(&m, v3(0, 0, 0), 0).base.x != first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_noise_is_uniform_at_lattice_points_and_smooth_between),
        cmocka_unit_test(test_tints_follow_their_formulas),
        cmocka_unit_test(test_normals_lean_away_from_the_slope),
        cmocka_unit_test(test_a_leaf_has_ribs_across_v),
        cmocka_unit_test(test_planks_have_dark_seams_and_ignore_height),
        cmocka_unit_test(test_scratches_wear_the_coat_if_there_is_one),
        cmocka_unit_test(test_a_wide_footprint_gives_the_mean),
        cmocka_unit_test(test_thresholded_patterns_fade_to_their_integrals),
        cmocka_unit_test(test_inert_layers_change_nothing),
        cmocka_unit_test(test_layers_stack_and_stay_finite_far_away),
        cmocka_unit_test(test_any_seed_keeps_fine_detail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
