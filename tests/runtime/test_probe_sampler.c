#include "artifact/distance_map.h"
#include "artifact/open_blocks.h"
#include "artifact/probe_format.h"
#include "base/vec3_array.h"
#include "support/volumes.h"

#include <stdlib.h>

static kiln_error err;
static const vec3 UP = {0, 1, 0};

/* The red channel, or -1 where there is no answer. */
static float red(kiln_probe_lighting lighting, vec3 p, vec3 n, float hour) {
    float rgb[3];
    lighting.fallback[0] = -1;
    bool answered = kiln_probes_sample(&lighting, (float[]){p.x, p.y, p.z}, (float[]){n.x, n.y, n.z}, hour, rgb);
    assert_int_equal(answered, rgb[0] != -1);
    return rgb[0];
}

static kiln_probes *uniform(probe_volume_desc desc, const float *levels) {
    test_volume v = test_volume_make(desc);
    for (uint32_t i = 0; i < desc.grid.count; i++)
        for (uint32_t channel = 0; channel < v.desc.anchor_count + (desc.emitter_scales != NULL); channel++)
            test_volume_fill(&v, i, channel, levels[channel]);
    return test_volume_open(&v);
}

static probe_volume_desc cube(float half_side, float spacing) {
    return (probe_volume_desc){test_grid(v3_all(-half_side), v3_all(half_side), spacing)};
}

static float random_in(unsigned *seed, float low, float high) {
    return mixf(low, high, (float)rand_r(seed) / (float)RAND_MAX);
}

static vec3 random_vec3(unsigned *seed, float low, float high) {
    float x = random_in(seed, low, high), y = random_in(seed, low, high);
    return v3(x, y, random_in(seed, low, high));
}

static void lobes_mix_by_the_squared_normal(void **state) {
    (void)state;
    test_volume v = test_volume_make(cube(0, 1));
    for (int k = 0; k < 18; k++)
        v.light[k] = (float)(k + 1);
    kiln_probes *volume = test_volume_open(&v);
    float rgb[3];
    assert_true(kiln_probes_sample(&(kiln_probe_lighting){volume}, (float[3]){0}, (float[]){2, -3, 6}, 12, rgb));
    for (int c = 0; c < 3; c++)
        assert_within(rgb[c], (4 * 1 + 9 * 10 + 36 * 13) / 49.0 + c, 1e-6);
    kiln_probes_free(volume);
}

static void open_space_reproduces_a_linear_field(void **state) {
    (void)state;
    test_volume v = test_volume_make((probe_volume_desc){test_grid(v3(1, 2, 3), v3(2, 4, 6), 0.5f)});
    for (uint32_t i = 0; i < v.desc.grid.count; i++) {
        dvec3 p = probe_position(&v.desc.grid, i, NULL);
        test_volume_fill(&v, i, 0, (float)(p.x + 2 * p.y + 4 * p.z));
    }
    kiln_probes *volume = test_volume_open(&v);
    unsigned seed = 1;
    for (int i = 0; i < 1000; i++) {
        vec3 p = i ? v3_add(v3(1, 2, 3), v3_mul(v3(1, 2, 3), random_vec3(&seed, 0, 1))) : v3(2, 4, 6);
        assert_within(red((kiln_probe_lighting){volume}, p, random_vec3(&seed, -1, 1), 12), p.x + 2 * p.y + 4 * p.z,
                      1e-5);
    }
    kiln_probes_free(volume);
}

static void without_an_answer_the_fallback_is_used(void **state) {
    (void)state;
    kiln_probes *volume = uniform(cube(1, 1), (float[]){2});
    kiln_probe_lighting lighting = {volume};
    assert_near(red(lighting, v3(0, 1, 0), UP, 12), 2, 1e-6);
    assert_near(red(lighting, v3(0, -5, 0), UP, 12), -1, 0);
    assert_near(red(lighting, v3_all(3e38f), UP, 12), -1, 0);
    assert_near(red(lighting, v3(NAN, 0, 0), UP, 12), -1, 0);
    assert_near(red(lighting, v3_all(0), v3_all(0), 12), -1, 0);
    assert_near(red(lighting, v3_all(0), v3(INFINITY, 0, 0), 12), -1, 0);
    assert_near(red(lighting, v3_all(0), UP, NAN), -1, 0);
    kiln_probes_free(volume);
}

static void past_the_edge_the_light_carries_on_and_fades(void **state) {
    (void)state;
    kiln_probes *volume = uniform(cube(1, 0.5f), (float[]){3});
    kiln_probe_lighting lighting = {volume};
    const vec3 out = {1, 0, 0}, down = {0, -1, 0};
    assert_near(red(lighting, v3(1.001f, 0, 0), out, 12), 3, 1e-6);
    assert_near(red(lighting, v3(2, 0, 0), UP, 12), 3, 1e-6);
    assert_near(red(lighting, v3(2.5f, 0, 0), UP, 12), (3 + -1) / 2.0, 1e-6); /* halfway to the fallback */
    assert_near(red(lighting, v3(3, 0, 0), UP, 12), -1, 0);
    assert_near(red(lighting, v3(1.13f, 0, 0), out, 12), -1, 0); /* an outside wall */
    assert_near(red(lighting, v3(0, 1.13f, 0), UP, 12), -1, 0);  /* a roof */
    assert_near(red(lighting, v3(0, 1.13f, 0), down, 12), 3, 1e-6);
    assert_near(red(lighting, v3(0, -1.13f, 0), down, 12), 3, 1e-6);
    kiln_probes_free(volume);
}

static void the_fade_has_no_step_in_place_or_normal(void **state) {
    (void)state;
    kiln_probes *coarse = uniform(cube(1, 0.5f), (float[]){1});
    kiln_probes *jutting =
        uniform((probe_volume_desc){test_grid(v3(0, -0.5f, -0.5f), v3(2, 0.5f, 0.5f), 0.25f)}, (float[]){2});
    kiln_probe_lighting both = {coarse, {jutting}};
    unsigned seed = 4;
    for (int walk = 0; walk < 40; walk++) {
        vec3 from = random_vec3(&seed, -0.5f, 1), to = v3_add(v3(2, 0, 0), random_vec3(&seed, -2, 2));
        vec3 first = v3_unit(random_vec3(&seed, -1, 1)), last = v3_unit(v3_cross(first, random_vec3(&seed, -1, 1)));
        float before = red(both, from, first, 12);
        for (int step = 1; step <= 20000; step++) { /* at most 0.3 mm each, and the steepest fade takes 12.5 mm */
            float rgb[3], share = (float)step / 20000, at[3], normal[3];
            v3_store(v3_mix(from, to, share), at);
            v3_store(v3_mix(first, last, share), normal);
            kiln_probes_sample(&(kiln_probe_lighting){coarse, {jutting}, .fallback = {-1}}, at, normal, 12, rgb);
            assert_near(rgb[0], before, 3 * 1.5 * 0.3 / 12.5);
            before = rgb[0];
        }
    }
    kiln_probes_free(jutting);
    kiln_probes_free(coarse);
}

/* `light` is a probe's 45 floats. Adds a small lamp that gives `strength` to a surface that faces it. */
static void add_lamp(float *light, vec3 d, float strength) {
    const float terms[9] = {
        1, d.y, d.z, d.x, d.x * d.y, d.y * d.z, 3 * d.z * d.z - 1, d.x * d.z, d.x * d.x - d.y * d.y};
    for (int k = 0; k < 18; k++)
        light[k] += strength * maxf(v3_axis(d, k / 6) * (k / 3 % 2 ? -1.0f : 1.0f), 0);
    for (int k = 0; k < 27; k++)
        light[18 + k] += strength * terms[k / 3];
}

static void add_even_light(float *light, float irradiance) {
    for (int k = 0; k < 21; k++)
        light[k] += irradiance * (k < 18 ? 1 : 4);
}

/* Half floats keep 11 bits of each of the lobes and terms that are summed. */
#define ROUNDING 2e-3

static void assert_lamp(kiln_probe_lighting lighting, float hour, vec3 toward, float strength, float even,
                        float brightest) {
    unsigned seed = 5;
    for (int i = 0; i < 200; i++) {
        vec3 n = i ? v3_unit(random_vec3(&seed, -1, 1)) : toward;
        float found = red(lighting, random_vec3(&seed, -1, 1), n, hour);
        assert_near(found, even + strength * maxf(v3_dot(n, toward), 0), ROUNDING * brightest);
        assert_true(found >= 0);
    }
}

static void a_small_lamp_follows_the_cosine_from_any_side(void **state) {
    (void)state;
    unsigned seed = 6;
    for (int turn = 0; turn < 8; turn++) {
        vec3 toward = v3_unit(turn ? random_vec3(&seed, -1, 1) : v3_all(1));
        test_volume v = test_volume_make((probe_volume_desc){cube(1, 2).grid, 2, (float[]){8, 16}, .harmonics = true});
        for (uint32_t i = 0; i < v.desc.grid.count; i++) {
            add_lamp(test_volume_light(&v, i, 0), toward, 1);
            add_lamp(test_volume_light(&v, i, 1), toward, 3);
            add_even_light(test_volume_light(&v, i, 1), 0.5f);
        }
        kiln_probes *volume = test_volume_open(&v);
        assert_lamp((kiln_probe_lighting){volume}, 8, toward, 1, 0, 1);
        assert_lamp((kiln_probe_lighting){volume}, 12, toward, 2, 0.25f, 2);
        kiln_probes_free(volume);
    }
}

static void axis_normals_give_the_lobes_whatever_the_harmonics(void **state) {
    (void)state;
    test_volume v = test_volume_make((probe_volume_desc){cube(0, 1).grid, .harmonics = true});
    unsigned seed = 7;
    for (int lamp = 0; lamp < 3; lamp++)
        add_lamp(v.light, v3_unit(random_vec3(&seed, -1, 1)), 1);
    kiln_probes *volume = test_volume_open(&v);
    for (int face = 0; face < 6; face++) {
        vec3 n = v3_scale(v3(face / 2 == 0, face / 2 == 1, face / 2 == 2), face % 2 ? -1 : 1);
        assert_near(red((kiln_probe_lighting){volume}, v3_all(0), n, 12), volume->lobes->rgb[face][0], 1e-6);
    }
    kiln_probes_free(volume);
}

static void a_slanted_emitter_layer_dims_without_a_ghost(void **state) {
    (void)state;
    const vec3 toward = v3_unit(v3(1, -2, 2));
    test_volume v = test_volume_make((probe_volume_desc){cube(1, 2).grid, 2, (float[]){8, 16}, .harmonics = true,
                                                         .emitter_scales = (float[]){1, 0}});
    for (uint32_t i = 0; i < v.desc.grid.count; i++) {
        add_lamp(test_volume_light(&v, i, 0), toward, 1);
        add_lamp(test_volume_light(&v, i, 2), toward, 1);
        add_even_light(test_volume_light(&v, i, 0), 0.25f);
        add_even_light(test_volume_light(&v, i, 1), 0.25f);
    }
    kiln_probes *volume = test_volume_open(&v), *folded = kiln_probes_fold(volume, &(kiln_levels){{{3, 3, 3}}}, &err);
    assert_ok(folded, err);
    for (int hour = 8; hour <= 16; hour += 4)
        for (int k = 0; k < 3; k++) {
            assert_lamp((kiln_probe_lighting){volume, .emitter_scale = (float)k}, (float)hour, toward, (float)k, 0.25f,
                        2);
            assert_lamp((kiln_probe_lighting){folded, .emitter_scale = (float)k}, (float)hour, toward, (float)(3 * k),
                        0.25f, 6);
        }
    kiln_probes_free(folded);
    kiln_probes_free(volume);
}

static void a_slanted_switchable_lamp_follows_its_scale_and_folds(void **state) {
    (void)state;
    const vec3 toward = v3_unit(v3(-3, 1, 2));
    float light[45] = {0};
    add_lamp(light, toward, 1);
    kiln_probe_lobes lobes[8] = {0};
    kiln_probe_harmonics harmonics[8];
    for (size_t i = 0; i < 8; i++) {
        for (size_t face = 0; face < 6; face++)
            memcpy(lobes[i].rgb[face], light + 3 * face, sizeof(float[3]));
        for (int k = 0; k < 27; k++)
            harmonics[i].rgb[k / 3][k % 3] = HARMONIC_NORMS[k / 3] * light[18 + k];
    }
    const kiln_light lamp = {"lamp",         (float[]){1, 3},       8, (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7},
                             .lobes = lobes, .harmonics = harmonics};
    test_volume v = test_volume_make((probe_volume_desc){cube(1, 2).grid, 2, (float[]){8, 16}, .harmonics = true,
                                                         .light_count = 1, .lights = &lamp});
    kiln_probes *volume = test_volume_open(&v), *folded = kiln_probes_fold(volume, &(kiln_levels){{{0.5f}}}, &err);
    assert_ok(folded, err);
    assert_lamp((kiln_probe_lighting){volume}, 12, toward, 2, 0, 2);
    assert_lamp((kiln_probe_lighting){folded}, 12, toward, 1, 0, 1);
    kiln_probes_free(folded);
    kiln_probes_free(volume);
}

static void hours_blend_and_are_held_at_the_ends(void **state) {
    (void)state;
    kiln_probes *volume = uniform((probe_volume_desc){cube(1, 1).grid, 3, (float[]){8, 12, 20}}, (float[]){1, 5, 3});
    static const float EXPECTED[][2] = {{0, 1}, {8, 1}, {9, 2}, {12, 5}, {18, 3.5f}, {20, 3}, {24, 3}};
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++)
        assert_near(red((kiln_probe_lighting){volume}, v3_all(0.3f), UP, EXPECTED[i][0]), EXPECTED[i][1], 1e-5);
    kiln_probes_free(volume);
}

static void the_emitter_layer_rescales_each_anchor(void **state) {
    (void)state;
    probe_volume_desc desc = {cube(1, 1).grid, 2, (float[]){8, 20}, .emitter_scales = (float[]){0.5f, 2}};
    kiln_probes *volume = uniform(desc, (float[]){5, 3, 2});
    assert_near(red((kiln_probe_lighting){volume}, v3_all(0), UP, 8), 4, 1e-5);
    assert_near(red((kiln_probe_lighting){volume}, v3_all(0), UP, 14), (4 + 0) / 2.0, 1e-5); /* 3 - 4 stops at 0 */
    assert_near(red((kiln_probe_lighting){volume, .emitter_scale = 2}, v3_all(0), UP, 14), (8 + 3) / 2.0, 1e-5);
    assert_refused(kiln_probe_lighting_check(&(kiln_probe_lighting){volume, .emitter_scale = -1}, &err), err, "scale");
    desc.grid = cube(0.5f, 0.25f).grid;
    kiln_probes *local = uniform(desc, (float[]){7, 9, 4});
    kiln_probe_lighting both = {volume, {local}, 2};
    assert_ok(kiln_probe_lighting_check(&both, &err), err);
    assert_near(red(both, v3(0.375f, 0, 0), UP, 8), (8 + 13) / 2.0, 1e-5); /* each rescales its own layer */
    kiln_probes_free(local);
    kiln_probes_free(volume);
}

static void local_volumes_fade_in_and_the_first_wins(void **state) {
    (void)state;
    kiln_probes *coarse = uniform(cube(2, 1), (float[]){1}), *fine = uniform(cube(0.5f, 0.25f), (float[]){5});
    kiln_probes *wide = uniform(cube(3, 0.5f), (float[]){9}), *thin = uniform(cube(0.5f, 1), (float[]){1});
    kiln_probes *evening = uniform((probe_volume_desc){cube(1, 1).grid, 1, (float[]){20}}, (float[]){1});
    kiln_probe_lighting both = {coarse, {fine, wide}};
    assert_ok(kiln_probe_lighting_check(&both, &err), err);
    assert_near(red(both, v3_all(0), UP, 12), 5, 1e-5);
    assert_near(red(both, v3(0.4f, 0, 0), UP, 12), 1 + 4 * 0.4, 1e-5);
    assert_near(red(both, v3(0, 0.394f, 0), UP, 12), 1 + 4 * 0.4, 1e-5);
    assert_near(red(both, v3(1, 0, 0), UP, 12), 9, 1e-5);
    assert_near(red(both, v3(2.9f, 0, 0), UP, 12), 9, 1e-5); /* the main volume is farther away */
    assert_near(red((kiln_probe_lighting){coarse, {fine}}, v3(1, 0, 0), UP, 12), 1, 1e-5);
    assert_refused(kiln_probe_lighting_check(&(kiln_probe_lighting){coarse, {fine, thin}}, &err), err,
                   "2 needs at least 3");
    assert_refused(kiln_probe_lighting_check(&(kiln_probe_lighting){coarse, {evening}}, &err), err, "other anchors");
    kiln_probes *all[] = {coarse, fine, wide, thin, evening};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        kiln_probes_free(all[i]);
}

/* pfx's weight for one probe, plainly and in world units. */
static double reference_weight(const kiln_probes *v, uint32_t index, vec3 p, vec3 n) {
    const kiln_probe *probe = &v->probes[index];
    double s = v->grid.spacing, weight = probe->enabled, r[3], q[3], facing = 0, mean = 0, square = 0, clear = 0;
    for (uint32_t a = 0; a < 3; index /= v->grid.dims[a++]) {
        double home = v->grid.min[a] + s * (index % v->grid.dims[a]), lifted = v3_axis(p, a) + 0.006 * v3_axis(n, a);
        weight *= fmax(0, 1 - fabs(fmin(fmax(lifted, v->grid.min[a]), v->grid.max[a]) - home) / s);
        r[a] = lifted - home - s * probe->offset[a];
        q[a] = home + s * probe->offset[a] - v3_axis(p, a) + 0.0001 * v3_axis(n, a);
    }
    double length = hypot(hypot(r[0], r[1]), r[2]);
    for (uint32_t a = 0; a < 3; a++) {
        double share = pow(r[a] / length, 2), distance = s * probe->mean_distance[2 * a + (r[a] < 0)];
        facing += v3_axis(n, a) * q[a] / hypot(hypot(q[0], q[1]), q[2]);
        mean += share * distance;
        square += share * s * s * probe->mean_square_distance[2 * a + (r[a] < 0)];
        clear += share * fmin(fmax((distance + 0.25 * s - length) / s, 0), 1);
    }
    double variance = fmax(square - mean * mean, 0.01 * s * s), beyond = fmax(length - mean - 0.1 * s, 0);
    return weight * pow((1 + facing) / 2, 3) *
           (v->schema == 1 ? clear : pow(variance / (variance + beyond * beyond), 2));
}

static void without_maps_the_weights_are_those_of_pfx(void **state) {
    (void)state;
    test_volume v = test_volume_make(cube(0.5f, 0.5f));
    unsigned seed = 2;
    for (uint32_t i = 0; i < v.desc.grid.count; i++) {
        probe_geometry *g = &v.sites[i].geometry;
        test_volume_fill(&v, i, 0, random_in(&seed, 1, 9));
        g->flags = i % 7 != 3;
        for (int face = 0; face < 6; face++) {
            float mean = random_in(&seed, 0.3f, 2);
            g->mean_distance[face] = half_from_float(mean);
            g->mean_square_distance[face] = half_from_float(mean * mean + random_in(&seed, 0, 0.05f));
            g->offset[face / 2] = half_from_float(random_in(&seed, -0.3f, 0.3f));
        }
    }
    kiln_probes *volume = test_volume_open(&v), plain = *volume;
    plain.distance_maps = NULL;
    for (int i = 0; i < 1000; i++) {
        plain.schema = 1 + i % 2;
        vec3 p = random_vec3(&seed, -0.5f, 0.5f), n = v3_unit(random_vec3(&seed, -1, 1));
        double sum = 0, total = 0;
        for (uint32_t k = 0; k < plain.grid.count; k++) {
            total += reference_weight(&plain, k, p, n);
            sum += reference_weight(&plain, k, p, n) * plain.lobes[k].rgb[0][0];
        }
        assert_within(red((kiln_probe_lighting){&plain}, p, n, 12), total > 1e-6 ? sum / total : -1, 1e-3);
    }
    kiln_probes_free(volume);
}

/* One sample of one probe's map holds a surface, so only points in that sample's direction lose the probe. */
static void each_sample_of_a_map_guards_its_own_direction(void **state) {
    (void)state;
    test_volume v = test_volume_make(cube(1, 1));
    test_volume_fill(&v, 13, 0, 1);
    kiln_probes *volume = test_volume_open(&v), guarded = *volume;
    kiln_probe probes[27];
    guarded.probes = memcpy(probes, volume->probes, sizeof probes);
    for (uint32_t sample = 0; sample < 6 * 6 * 6; sample++) {
        uint32_t face = sample / 36, row = 1 + sample / 6 % 6, column = 1 + sample % 6;
        vec3 direction = v3_unit(distance_map_direction(face, column, row));
        vec3 beside = v3_unit(distance_map_direction(face, column - 1, row));
        kiln_distance_map map = {0};
        map.planes[face][row][column] = surface_plane_through(v3_scale(direction, 0.3f), direction);
        guarded.distance_maps = &map;
        mark_open_blocks(probes, COUNT_OF(probes), &map);
        kiln_probe_lighting open = {volume}, walled = {&guarded};
        assert_near(red(walled, v3_scale(direction, 0.5f), direction, 12), 0, 0);
        assert_within(red(walled, v3_scale(direction, 0.2f), direction, 12),
                      red(open, v3_scale(direction, 0.2f), UP, 12), 1e-5);
        assert_within(red(walled, v3_scale(beside, 0.5f), beside, 12), red(open, v3_scale(beside, 0.5f), UP, 12), 1e-3);
    }
    kiln_probes_free(volume);
}

static void skipping_the_maps_of_open_blocks_changes_nothing(void **state) {
    (void)state;
    test_volume v = test_volume_make(cube(3, 1));
    unsigned seed = 3;
    for (uint32_t i = 0; i < v.desc.grid.count; i++) {
        test_volume_fill(&v, i, 0, random_in(&seed, 1, 9));
        for (int axis = 0; axis < 3; axis++)
            v.sites[i].geometry.offset[axis] = half_from_float(i % 2 ? random_in(&seed, -0.4f, 0.4f) : 0);
        for (int k = 0; k < 2; k++) {
            uint32_t face = rand_r(&seed) % 6, row = rand_r(&seed) % MAP_SIDE, column = rand_r(&seed) % MAP_SIDE;
            vec3 way = v3_unit(distance_map_direction(face, column, row));
            vec3 away = v3_unit(v3_add(way, random_vec3(&seed, -0.55f, 0.55f)));
            v.sites[i].distances.planes[face][row][column] =
                surface_plane_through(v3_scale(way, random_in(&seed, 0.02f, 1.5f)), away);
        }
    }
    kiln_probes *volume = test_volume_open(&v), wary = *volume;
    kiln_probe *probes = arena_copy(test_memory(), volume->probes, v.desc.grid.count * sizeof *probes, &err);
    uint32_t open = 0;
    for (uint32_t i = 0; i < v.desc.grid.count; i++)
        open += (uint32_t)__builtin_popcountll(probes[i].open_blocks), probes[i].open_blocks = 0;
    assert_in_range(open, 16 * v.desc.grid.count, 60 * v.desc.grid.count);
    wary.probes = probes;
    for (int i = 0; i < 200000; i++) {
        vec3 p = random_vec3(&seed, -3, 3), n = random_vec3(&seed, -1, 1);
        assert_within(red((kiln_probe_lighting){volume}, p, n, 12), red((kiln_probe_lighting){&wary}, p, n, 12), 1e-4);
    }
    kiln_probes_free(volume);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lobes_mix_by_the_squared_normal),
        cmocka_unit_test(open_space_reproduces_a_linear_field),
        cmocka_unit_test(without_an_answer_the_fallback_is_used),
        cmocka_unit_test(past_the_edge_the_light_carries_on_and_fades),
        cmocka_unit_test(the_fade_has_no_step_in_place_or_normal),
        cmocka_unit_test(a_small_lamp_follows_the_cosine_from_any_side),
        cmocka_unit_test(axis_normals_give_the_lobes_whatever_the_harmonics),
        cmocka_unit_test(a_slanted_emitter_layer_dims_without_a_ghost),
        cmocka_unit_test(a_slanted_switchable_lamp_follows_its_scale_and_folds),
        cmocka_unit_test(hours_blend_and_are_held_at_the_ends),
        cmocka_unit_test(the_emitter_layer_rescales_each_anchor),
        cmocka_unit_test(local_volumes_fade_in_and_the_first_wins),
        cmocka_unit_test(without_maps_the_weights_are_those_of_pfx),
        cmocka_unit_test(each_sample_of_a_map_guards_its_own_direction),
        cmocka_unit_test(skipping_the_maps_of_open_blocks_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
