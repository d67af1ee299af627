/* Placement and the sampler together. Probes are painted by where they stand, so a sample shows whose light it took. */
#include "bake/probes/placement.h"
#include "base/cube.h"
#include "support/shapes.h"
#include "support/volumes.h"

#include <stdlib.h>

enum { TURNS = 6 }; /* how many randomly turned rooms of each build are tried */

static kiln_error err;
static unsigned seed = 1;

static float random_in(float low, float high) { return mixf(low, high, (float)rand_r(&seed) / (float)RAND_MAX); }

static vec3 random_vec3(float size) {
    float x = random_in(-size, size), y = random_in(-size, size);
    return v3(x, y, random_in(-size, size));
}

/* Finishes and frees the world. */
static test_volume place(world *w, kiln_probe_grid grid, uint32_t range) {
    test_volume v = test_volume_make((probe_volume_desc){grid});
    assert_ok(world_finish(w, &err), err);
    device *cpu = device_open("cpu", INFINITY, NULL, &err);
    tracer *t = cpu ? tracer_open(cpu, w, &err) : NULL;
    placer *p = t ? placer_open(t, w, &err) : NULL;
    assert_ok(p, err);
    for (uint32_t first = 0; first < grid.count; first += MIN(range, grid.count))
        assert_ok(placer_place(p, &grid, first, MIN(range, grid.count - first), v.sites + first, &err), err);
    placer_close(p);
    tracer_close(t);
    device_close(cpu);
    world_free(w);
    return v;
}

static probe_geometry lone_probe(const mesh *geometry, vec3 at) {
    world *w = shapes_world();
    shapes_add(w, 0, geometry, SHAPE_PLAIN, NULL);
    return place(w, test_grid(at, at, 0.5f), 1).sites[0].geometry;
}

static void assert_stands(probe_geometry g, vec3 offset, uint32_t flags) {
    for (uint32_t axis = 0; axis < 3; axis++)
        assert_near(0.5f * half_to_float(g.offset[axis]), v3_axis(offset, axis), 1e-3);
    assert_int_equal(g.flags, flags);
}

static void buried_probes_move_out_or_are_disabled(void **state) {
    (void)state;
    const mesh *solid = box_faces(v3_all(-1), v3_all(1), ALL_FACES, false);
    assert_stands(lone_probe(solid, v3(0, 0.9f, 0.2f)), v3(0, 0.15f, 0), PROBE_ENABLED);
    assert_stands(lone_probe(solid, v3(-0.77f, 0, 0)), v3(-0.25f, 0, 0), PROBE_ENABLED);
    assert_stands(lone_probe(solid, v3(0.7f, 0, 0)), v3_all(0), 24 << PROBE_BACKFACE_SHIFT);
    assert_stands(lone_probe(solid, v3(1.01f, 0, 0)), v3_all(0), PROBE_ENABLED);
    const mesh *room = box_faces(v3_all(-1), v3_all(1), ALL_FACES, true);
    assert_stands(lone_probe(room, v3(0, 0.9f, 0)), v3_all(0), PROBE_ENABLED);
    assert_stands(lone_probe(room, v3(0, 1.01f, 0)), v3_all(0), PROBE_ENABLED);
}

static void probes_on_a_surface_step_off_its_front(void **state) {
    (void)state;
    for (int inward = 0; inward < 2; inward++) {
        const mesh *box = box_faces(v3_all(-1), v3_all(1), ALL_FACES, inward);
        float step = inward ? -0.05f : 0.05f;
        assert_stands(lone_probe(box, v3(0, 1, 0)), v3(0, step, 0), PROBE_ENABLED);
        probe_geometry corner = lone_probe(box, v3(1, -1, 1));
        assert_true(probe_enabled(&corner));
        vec3 moved =
            v3(half_to_float(corner.offset[0]), -half_to_float(corner.offset[1]), half_to_float(corner.offset[2]));
        assert_true(inward ? v3_largest(moved) < -0.09f : v3_largest(moved) > 0.09f);
    }
}

static void probes_on_the_volumes_face_step_into_it(void **state) {
    (void)state;
    world *w = shapes_world();
    shapes_add(w, 0, box_faces(v3(-9, 0, -9), v3_all(9), 8, false), SHAPE_PLAIN, NULL); /* a floor that faces down */
    assert_stands(place(w, test_grid(v3_all(0), v3(0, 1, 0), 0.5f), 9).sites[0].geometry, v3(0, 0.05f, 0),
                  PROBE_ENABLED);
}

/* Weighted by the cosine to the eighth over a face, a plane at height h has a mean distance of about 1.1 h. */
static void moments_measure_a_plane(void **state) {
    (void)state;
    double total = 0, first = 0, second = 0;
    for (int row = 0; row < 8; row++)
        for (int column = 0; column < 8; column++) {
            double stretch = 1 + pow((2 * row - 7) / 7.0, 2) + pow((2 * column - 7) / 7.0, 2),
                   weight = pow(stretch, -4);
            total += weight;
            first += weight * sqrt(stretch);
            second += weight * stretch;
        }
    probe_geometry g = lone_probe(box_faces(v3(-50, -1, -50), v3(50, 0, 50), 4, false), v3(0, 0.4f, 0));
    assert_within(half_to_float(g.mean_distance[3]), 0.8 * first / total, 2e-3);
    assert_within(half_to_float(g.mean_square_distance[3]), 0.64 * second / total, 2e-3);
    assert_true(g.mean_distance[2] == 0x4400 && g.mean_square_distance[2] == 0x4c00);
}

typedef enum room_build { HOLLOW_SHELL, SIX_SLABS, OPEN_SHEETS, ONE_SKIN, ROOM_BUILDS } room_build;

/* From -half to half inside, with 10 cm walls unless it is one skin. */
static world *room_world(room_build build, float half, const transform *placement) {
    world *w = shapes_world();
    vec3 inner = v3_all(half), outer = v3_all(half + 0.1f);
    for (uint32_t face = 0; face < 6; face++) {
        float low[3] = {-outer.x, -outer.x, -outer.x}, high[3] = {outer.x, outer.x, outer.x};
        *(face % 2 ? &high[face / 2] : &low[face / 2]) = face % 2 ? -half : half;
        uint32_t object = build == SIX_SLABS || build == OPEN_SHEETS ? face : 0;
        if (build == SIX_SLABS)
            shapes_add(w, object,
                       box_faces(v3(low[0], low[1], low[2]), v3(high[0], high[1], high[2]), ALL_FACES, false),
                       SHAPE_PLAIN, placement);
        else
            shapes_add(w, object, box_faces(v3_neg(inner), inner, 1 << face, true), SHAPE_PLAIN, placement);
        if (build == HOLLOW_SHELL || build == OPEN_SHEETS)
            shapes_add(w, object, box_faces(v3_neg(outer), outer, 1 << face, false), SHAPE_PLAIN, placement);
    }
    return w;
}

/* Probes strictly inside the box get 1, and all others 0. */
static kiln_probes *paint_inside(test_volume v, float half, const transform *placement) {
    transform to_box;
    assert_true(transform_invert(placement, &to_box));
    for (uint32_t i = 0; i < v.desc.grid.count; i++) {
        dvec3 p = probe_position(&v.desc.grid, i, &v.sites[i].geometry);
        p = transform_point(&to_box, dvec3_relative(p, (dvec3){0}));
        test_volume_fill(&v, i, 0, fmax(fmax(fabs(p.x), fabs(p.y)), fabs(p.z)) < half - 1e-4);
    }
    return test_volume_open(&v);
}

/* -1 for no answer. */
static float sample(const kiln_probes *volume, const transform *placement, vec3 local, vec3 normal) {
    dvec3 p = transform_point(placement, local);
    vec3 n = transform_vector(placement, normal);
    float rgb[3];
    kiln_probes_sample(&(kiln_probe_lighting){volume, .fallback = {-1}}, (float[]){p.x, p.y, p.z},
                       (float[]){n.x, n.y, n.z}, 12, rgb);
    return rgb[0];
}

/* Mostly on the faces, edges and corners of the box. */
static vec3 random_within(float half) { return v3_min(v3_max(random_vec3(1.8f * half), v3_all(-half)), v3_all(half)); }

static transform random_placement(void) {
    vec3 axis = random_vec3(1);
    return transform_from_parts(dvec3_from(random_vec3(0.25f)), (double[]){axis.x, axis.y, axis.z, random_in(0, 1)},
                                (dvec3){1, 1, 1});
}

static void no_outside_probe_lights_a_sealed_room(void **state) {
    (void)state;
    /* Probes lie on the inner face, within the wall, on the outer face, and just off each. */
    static const float ALIGNED_HALVES[] = {1, 0.95f, 0.9f, 0.998f, 0.898f, 0.75f};
    for (uint32_t trial = 0; trial < ROOM_BUILDS * (COUNT_OF(ALIGNED_HALVES) + TURNS); trial++) {
        room_build build = trial % ROOM_BUILDS;
        bool aligned = trial / ROOM_BUILDS < COUNT_OF(ALIGNED_HALVES);
        float half = aligned ? ALIGNED_HALVES[trial / ROOM_BUILDS] : random_in(0.6f, 1), reach = aligned ? 1.5f : 2;
        transform placement = aligned ? transform_identity() : random_placement();
        kiln_probe_grid grid = test_grid(v3_all(-reach), v3_all(reach), 0.5f);
        kiln_probes *volume =
            paint_inside(place(room_world(build, half, &placement), grid, UINT32_MAX), half, &placement);
        for (int i = 0; i < 10000; i++) {
            vec3 p = random_within(half - 0.05f);
            float inside = sample(volume, &placement, p, random_vec3(1));
            if (inside < 0.98f)
                fail_msg("trial %u: %g of the light at %g, %g, %g comes from inside", trial, inside, p.x, p.y, p.z);
        }
        kiln_probes_free(volume);
    }
}

/* As behind furniture, or in a closet that the grid misses: the lenient search must not cross 10 cm either. */
static void a_sealed_room_whose_probes_are_hidden_gets_no_answer(void **state) {
    (void)state;
    for (int trial = 0; trial < TURNS; trial++) {
        transform placement = trial ? random_placement() : transform_identity();
        float half = random_in(0.1f, 0.9f);
        test_volume v = place(room_world(trial % 2 ? SIX_SLABS : HOLLOW_SHELL, half, &placement),
                              test_grid(v3_all(-2), v3_all(2), 0.5f), UINT32_MAX);
        kiln_probes *volume = paint_inside(v, half, &placement);
        for (uint32_t i = 0; i < volume->grid.count; i++)
            ((kiln_probe *)volume->probes)[i].enabled &= volume->lobes[i].rgb[0][0] == 0;
        for (int i = 0; i < 10000; i++)
            assert_near(sample(volume, &placement, random_within(half - 0.05f), random_vec3(1)), -1, 0);
        kiln_probes_free(volume);
    }
}

/* A cloth hangs 8 cm before a wall, and no probe stands between them. */
static void a_wall_behind_cloth_takes_light_from_its_own_side(void **state) {
    (void)state;
    transform still = transform_identity();
    world *w = room_world(ONE_SKIN, 1.2f, &still);
    shapes_add(w, 1, box_faces(v3_all(-1.2f), v3(1.12f, 1.2f, 1.2f), 1, true), SHAPE_PLAIN, NULL);
    kiln_probes *volume =
        paint_inside(place(w, test_grid(v3_all(-1.5f), v3_all(1.5f), 0.5f), UINT32_MAX), 1.2f, &still);
    for (int i = 0; i < 1000; i++) {
        vec3 p = random_vec3(0.8f);
        assert_near(sample(volume, &still, v3(1.2f, p.y, p.z), v3(-1, 0, 0)), 1, 1e-5);
    }
    kiln_probes_free(volume);
}

static void the_faces_of_a_solid_take_light_from_outside_it(void **state) {
    (void)state;
    for (int trial = 0; trial < 6; trial++) {
        transform placement = trial ? random_placement() : transform_identity();
        float half = trial ? random_in(0.2f, 0.8f) : 0.5f;
        world *w = shapes_world();
        shapes_add(w, 0, box_faces(v3_all(-half), v3_all(half), ALL_FACES, false), SHAPE_PLAIN, &placement);
        kiln_probes *volume =
            paint_inside(place(w, test_grid(v3_all(-2), v3_all(2), 0.5f), UINT32_MAX), half, &placement);
        for (int i = 0; i < 10000; i++) {
            vec2 uv;
            vec3 p = random_within(half), normal = cube_direction(cube_locate(p, &uv), 0, 0);
            assert_near(sample(volume, &placement, v3_scale(p, half / v3_largest(v3_abs(p))), normal), 0, 0);
        }
        kiln_probes_free(volume);
    }
}

/* Probes have random light from 0 to 1, the hardest case. A jump would not shrink with the step. */
static void light_has_no_jumps_across_cells_or_map_samples(void **state) {
    (void)state;
    transform placement = random_placement();
    test_volume v = place(room_world(HOLLOW_SHELL, 1, &placement), test_grid(v3_all(-2), v3_all(2), 0.5f), UINT32_MAX);
    for (uint32_t i = 0; i < v.desc.grid.count; i++)
        test_volume_fill(&v, i, 0, random_in(0, 1));
    kiln_probes *volume = test_volume_open(&v);
    for (int line = 0; line < 20; line++) {
        float z = line ? random_in(-1, 1) : 1, previous = 0;
        for (int step = 0; step <= 20000; step++) {
            float light = sample(volume, &placement, v3((float)step * 1e-4f - 1, -1, z), v3(0, 1, 0));
            assert_true(light >= 0);
            assert_near(light, step ? previous : light, 0.01);
            previous = light;
        }
    }
    kiln_probes_free(volume);
}

static void sites_do_not_depend_on_the_ranges(void **state) {
    (void)state;
    transform placement = random_placement();
    kiln_probe_grid grid = test_grid(v3_all(-1), v3_all(1), 0.25f);
    test_volume whole = place(room_world(SIX_SLABS, 0.7f, &placement), grid, UINT32_MAX);
    test_volume cut = place(room_world(SIX_SLABS, 0.7f, &placement), grid, 7);
    assert_memory_equal(whole.sites, cut.sites, grid.count * sizeof(probe_site));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buried_probes_move_out_or_are_disabled),
        cmocka_unit_test(probes_on_a_surface_step_off_its_front),
        cmocka_unit_test(probes_on_the_volumes_face_step_into_it),
        cmocka_unit_test(moments_measure_a_plane),
        cmocka_unit_test(no_outside_probe_lights_a_sealed_room),
        cmocka_unit_test(a_sealed_room_whose_probes_are_hidden_gets_no_answer),
        cmocka_unit_test(a_wall_behind_cloth_takes_light_from_its_own_side),
        cmocka_unit_test(the_faces_of_a_solid_take_light_from_outside_it),
        cmocka_unit_test(light_has_no_jumps_across_cells_or_map_samples),
        cmocka_unit_test(sites_do_not_depend_on_the_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
