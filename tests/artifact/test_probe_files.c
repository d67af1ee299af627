#include "artifact/folder.h"
#include "support/volumes.h"

#include <locale.h>
#include <stdlib.h>

static kiln_error err;

/* A folder's files in memory, to serve through the callback and to damage. */
typedef struct bundle {
    name_list list;
    byte_span files[16];
} bundle;

static byte_span contents(const char *folder, const char *name) {
    byte_span bytes;
    assert_ok(file_read(test_memory(), path_join(test_memory(), folder, name, NULL), 1 << 20, &bytes, &err), err);
    return bytes;
}

static bundle bundle_of(const char *folder) {
    bundle b;
    assert_ok(folder_list(test_memory(), folder, &b.list, &err), err);
    for (uint32_t i = 0; i < b.list.count; i++)
        b.files[i] = contents(folder, b.list.names[i]);
    return b;
}

static bool supply(void *user, const char *name, const void **bytes, size_t *size) {
    const bundle *b = user;
    for (uint32_t i = 0; i < b->list.count; i++)
        if (strcmp(b->list.names[i], name) == 0 && b->files[i].data) {
            *bytes = b->files[i].data;
            *size = b->files[i].size;
            return true;
        }
    return false;
}

static kiln_probes *open_bundle(bundle *b) { return kiln_probes_open(&(kiln_source){.read = supply, .user = b}, &err); }
static kiln_probes *open_folder(const char *folder) { return kiln_probes_open(&(kiln_source){folder}, &err); }

static const char *written(const test_volume *v) {
    const char *folder = test_folder();
    assert_ok(test_volume_write(v, test_target(folder, "key", false), &err), err);
    return folder;
}

static float random_unit(unsigned *seed) { return (float)rand_r(seed) / (float)RAND_MAX; }

/* With every optional part, and random values that halves hold exactly. */
static test_volume full_volume(vec3 max, unsigned seed) {
    static const float ANCHORS[] = {8.1f, 16}, SCALES[] = {0, 0.3f};
    static const uint32_t ACTIVE[] = {2, 2, 1, 0};
    static const probe_rounds ROUNDS[] = {{2, 4, ACTIVE}, {2, 1, ACTIVE + 3}};
    test_volume v = test_volume_make(
        (probe_volume_desc){test_grid(v3(-0.1f, 0, 0), max, 0.1f), 2, ANCHORS, 16, 4000000000u, true, SCALES, true});
    v.rounds = ROUNDS;
    for (uint32_t i = 0; i < v.desc.grid.count; i++) {
        for (int k = 0; k < 3 * 45; k++)
            test_volume_light(&v, i, 0)[k] = half_to_float(half_from_float(9 * random_unit(&seed)));
        v.sites[i].geometry.offset[i % 3] = half_from_float(random_unit(&seed) - 0.5f);
        v.sites[i].geometry.flags = i % 5 == 4 ? 20 << PROBE_BACKFACE_SHIFT : PROBE_ENABLED;
        v.sites[i].distances.planes[5][7][i % 8].distance = (uint8_t)(i % 3);
    }
    return v;
}

static void grids_follow_the_rule(void **state) {
    (void)state;
    assert_int_equal(test_grid(v3(-2, 0, 0), v3(2, 0, 0), 0.5f).dims[0], 9);
    assert_int_equal(test_grid(v3(0, 0.05f, 0), v3(0, 0.35f, 0), 0.1f).dims[1], 4);
    assert_int_equal(test_grid(v3_all(0), v3(0, 0, 30), 0.1f).count, 301);
    kiln_probe_grid grid;
    assert_refused(probe_grid_make(v3_all(0), v3(1, 0, 0), 0.3f, &grid, &err), err, "a max of 0.9 or 1.2");
    assert_refused(probe_grid_make(v3_all(0), v3(0, 100.001f, 0), 0.1f, &grid, &err), err, "does not divide");
    assert_refused(probe_grid_make(v3_all(0), v3(0, 0, -1), 1, &grid, &err), err, "on z");
    assert_refused(probe_grid_make(v3_all(0), v3_all(NAN), 1, &grid, &err), err, "finite");
    assert_refused(probe_grid_make(v3_all(0), v3_all(1), 0, &grid, &err), err, "positive");
    assert_refused(probe_grid_make(v3_all(0), v3_all(2000), 1, &grid, &err), err, "limit");
}

static void one_probe_under_a_unit_sky_has_the_known_bytes(void **state) {
    (void)state;
    test_volume v = test_volume_make((probe_volume_desc){test_grid(v3_all(0), v3_all(0), 0.5f)});
    test_volume_fill(&v, 0, 0, PI_F);
    const char *folder = written(&v);
    byte_span file = contents(folder, "probe-000.bin"), text = contents(folder, MANIFEST_NAME);
    digest of_file = digest_of(file.data, file.size), of_text = digest_of(text.data, text.size);
    assert_string_equal(of_file.hex, "073ad51a0b011a1ff24771b298c476bed4cf469f66290c1154ab593286b6a510");
    assert_string_equal(contents(folder, CHECKSUM_NAME).data, arena_format(test_memory(), NULL, "%s\n", of_text.hex));
    const char *start = "{\n  \"schema_version\": 2,\n  \"scene_hash\": \"";
    assert_memory_equal(text.data, start, strlen(start));
    assert_int_equal(text.data[text.size - 1], '}');
}

static void assert_same_probe(const test_volume *v, const kiln_probes *read, uint32_t i) {
    const probe_site *site = &v->sites[i];
    bool enabled = probe_enabled(&site->geometry);
    assert_true(read->probes[i].enabled == enabled && read->probes[i].backfaces == (enabled ? 0 : 20));
    assert_near(read->probes[i].offset[i % 3], half_to_float(site->geometry.offset[i % 3]), 0);
    assert_near(read->probes[i].mean_square_distance[5], 16, 0);
    assert_int_equal(read->probes[i].distance_map != 0, enabled && i % 3);
    if (enabled)
        assert_memory_equal(&read->distance_maps[read->probes[i].distance_map], &site->distances, 1536);
    for (uint32_t channel = 0; channel < 3; channel++) {
        const kiln_probe_lobes *lobes = channel < 2 ? read->lobes + channel * read->grid.count : read->emitter_lobes;
        for (int k = 0; k < 18; k++)
            assert_near(lobes[i].rgb[k / 3][k % 3], enabled ? test_volume_light(v, i, channel)[k] : 0, 0);
    }
    const kiln_probe_harmonics *harmonics = &read->harmonics[read->grid.count + i];
    const float *sums = test_volume_light(v, i, 1) + 18;
    assert_within(harmonics->rgb[0][1], enabled * sums[1] * sqrt(1 / (4 * M_PI)), 1e-3);
    assert_within(harmonics->rgb[8][2], enabled * sums[26] * sqrt(15 / (16 * M_PI)), 1e-3);
}

static void reading_gives_back_what_was_written(void **state) {
    (void)state;
    test_volume v = full_volume(v3(1, 0.9f, 0.8f), 1); /* more than one batch of records */
    const char *folder = written(&v);
    bundle b = bundle_of(folder);
    for (int from_bytes = 0; from_bytes < 2; from_bytes++) {
        kiln_probes *read = from_bytes ? open_bundle(&b) : open_folder(folder);
        assert_ok(read, err);
        assert_memory_equal(&read->grid, &v.desc.grid, sizeof read->grid);
        assert_memory_equal(read->anchors, v.desc.anchors, 2 * sizeof(float));
        assert_memory_equal(read->emitter_scales, v.desc.emitter_scales, 2 * sizeof(float));
        assert_true(read->distance_map_count < read->grid.count / 10); /* equal maps are shared */
        assert_true(read->seed == 4000000000u && read->sample_count == 16 && read->emitters_direct);
        assert_true(read->rounds[0].round_count == 4 && read->rounds[0].active[2] == 1 && read->rounds[1].enabled == 2);
        for (uint32_t i = 0; i < read->grid.count; i++)
            assert_same_probe(&v, read, i);
        kiln_probes_free(read);
    }
}

static void light_outside_a_halfs_range_is_clamped(void **state) {
    (void)state;
    test_volume v = test_volume_make((probe_volume_desc){test_grid(v3_all(0), v3_all(0), 1)});
    memcpy(v.light, (float[]){1e9f, -1, NAN}, 3 * sizeof(float));
    kiln_probes *read = test_volume_open(&v);
    assert_memory_equal(read->lobes[0].rgb[0], ((float[]){65504, 0, 0, 0}), 4 * sizeof(float));
    kiln_probes_free(read);
}

static void any_changed_cut_or_missing_byte_is_refused_by_name(void **state) {
    (void)state;
    test_volume v = full_volume(v3_all(0), 2);
    bundle b = bundle_of(written(&v));
    assert_int_equal(b.list.count, 8);
    for (uint32_t f = 0; f < b.list.count; f++) {
        const char *name = b.list.names[f];
        byte_span whole = b.files[f];
        uint8_t *bytes = (uint8_t *)whole.data;
        size_t needed = whole.size - (strcmp(name, CHECKSUM_NAME) == 0); /* its newline is optional */
        for (size_t i = 0; i < needed; i++) {
            bytes[i] ^= 1 << i % 8;
            assert_refused(open_bundle(&b), err, name);
            bytes[i] ^= 1 << i % 8;
            b.files[f].size = i;
            assert_refused(open_bundle(&b), err, name);
            b.files[f] = whole;
        }
        b.files[f].size++;
        assert_refused(open_bundle(&b), err, name);
        b.files[f].data = NULL;
        assert_refused(open_bundle(&b), err, arena_format(test_memory(), NULL, "file %s", name));
        b.files[f] = whole;
    }
}

static void wrong_fields_are_refused_by_key(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"{\"schema_version\": 5}", "schema_version: expected 1 to 4, found 5"},
        {"{\"schema_version\": 2.0}", "schema_version: expected a whole number"},
        {"{\"schema_version\": 1}", "format: expected \"ambient_cube_rgb16f_visibility"},
        {"{\"anchors\": []}", "anchors: expected a length"},
        {"{\"anchors\": [9, 9]}", "anchors: expected strictly increasing"},
        {"{\"anchors\": [9, 25]}", "anchors: expected strictly increasing"},
        {"{\"anchors\": [9, \"10\"]}", "anchors[1]: expected a number"},
        {"{\"anchors\": [9, 10, 11], \"rounds\": null}", "files: expected a length of 3, found 2"},
        {"{\"sample_count\": 0}", "sample_count"},
        {"{\"seed\": -1}", "seed"},
        {"{\"scene_hash\": 5}", "scene_hash: expected text"},
        {"{\"grid\": {\"spacing\": 1e300}}", "grid.spacing: expected a number that fits"},
        {"{\"grid\": {\"spacing\": 0.07}}", "grid: on x"},
        {"{\"grid\": {\"min\": [0, 0, 0], \"max\": [0.1, 0, 0]}}", "probe-000.bin: the file's grid"},
        {"{\"dimensions\": [2, 1, 2]}", "dimensions[2]: expected 1, found 2"},
        {"{\"color_space\": \"srgb\"}", "color_space"},
        {"{\"rounds\": []}", "rounds: expected a length of 2"},
        {"{\"files\": [{}, {}]}", "files[0].path: missing"},
        {"{\"emitters\": {\"scales\": [1, -1]}}", "emitters.scales[1]"},
        {"{\"emitters\": {\"direct\": 1}}", "emitters.direct: expected true or false"},
        {"{\"emitters\": {\"file\": {\"path\": \"../emitters.bin\"}}}", "emitters.file.path"},
        {"{\"emitters\": {\"file\": {\"sha256\": \"00\"}}}", "emitters.file.sha256"},
        {"{\"distances\": {\"maps\": 4000000000}}", "distances.file.bytes"},
    };
    test_volume v = full_volume(v3_all(0), 3);
    const char *folder = written(&v);
    json_t *original = artifact_peek(folder);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        json_t *root = json_deep_copy(original), *change = json_loads(CASES[i][0], 0, NULL);
        assert_int_equal(json_object_update_recursive(root, change), 0);
        json_decref(change);
        test_rewrite_manifest(folder, root);
        assert_refused(open_folder(folder), err, CASES[i][1]);
        assert_refused(kiln_verify(folder, NULL, NULL, &err), err, CASES[i][1]);
    }
    test_rewrite_manifest(folder, json_extended(original, "from_a_later_version", json_true()));
    assert_ok(kiln_verify(folder, NULL, NULL, &err), err);
}

/* As the first anchor's file, with an entry that matches. */
static void replace_first_file(const char *folder, json_t *root, const uint8_t *bytes, size_t size) {
    file_entry entry = {"probe-000.bin", size, digest_of(bytes, size)};
    assert_ok(file_write(path_join(test_memory(), folder, entry.name, NULL), bytes, size, &err), err);
    json_array_set_new(json_object_get(root, "files"), 0, json_file_entry(&entry));
    test_rewrite_manifest(folder, root);
}

static void impossible_records_are_refused_despite_a_right_hash(void **state) {
    (void)state;
    static const struct {
        size_t offset;
        uint16_t value;
        const char *words;
    } CASES[] = {{0, 0, "PITOPRB1"},
                 {8, 1, "version 1, not 2"},
                 {62, 1, "not zero"},
                 {64, 0xbc00, "probe 0 has a lobe"},
                 {144 + 44, 0x7c00, "probe 1 has a lobe"},
                 {64 + 70, 0x7e00, "a distance"},
                 {64 + 48, 0x8001, "a distance"},
                 {64 + 72, 0x3801, "an offset"},
                 {64 + 76, 0xb801, "an offset"}};
    test_volume v = full_volume(v3_all(0), 4);
    const char *folder = written(&v);
    byte_span original = contents(folder, "probe-000.bin");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint8_t *bytes = arena_copy(test_memory(), original.data, original.size, NULL);
        memcpy(bytes + CASES[i].offset, &CASES[i].value, 2);
        replace_first_file(folder, artifact_peek(folder), bytes, original.size);
        assert_refused(open_folder(folder), err, CASES[i].words);
        assert_refused(kiln_verify(folder, NULL, NULL, &err), err, CASES[i].words);
    }
    replace_first_file(folder, artifact_peek(folder), original.data, original.size);
    byte_span harmonics = contents(folder, "harmonics-000.bin");
    ((uint8_t *)harmonics.data)[harmonics.size - 1] = 0xfc;
    file_entry entry = {"harmonics-000.bin", harmonics.size, digest_of(harmonics.data, harmonics.size)};
    assert_ok(file_write(path_join(test_memory(), folder, entry.name, NULL), harmonics.data, entry.bytes, &err), err);
    json_t *root = artifact_peek(folder);
    json_array_set_new(json_object_get(json_object_get(root, "harmonics"), "files"), 0, json_file_entry(&entry));
    test_rewrite_manifest(folder, root);
    assert_refused(open_folder(folder), err, "probe 1 has a coefficient");
}

static void schema_1_is_read(void **state) {
    (void)state;
    test_volume v = test_volume_make((probe_volume_desc){test_grid(v3_all(0), v3(0.5f, 0, 0), 0.5f)});
    const char *folder = written(&v);
    uint8_t bytes[64 + 2 * 60] = {0};
    memcpy(bytes, contents(folder, "probe-000.bin").data, 64);
    bytes[8] = 1;
    bytes[64 + 60 + 8 + 1] = 0x40;      /* the second probe's -X lobe: red is 2 */
    bytes[64 + 60 + 6 + 1] = 0xff;      /* a pad, which may hold anything */
    bytes[64 + 60 + 48 + 4 + 1] = 0x3c; /* its distance along +Y is 1 */
    json_t *root = artifact_peek(folder);
    json_object_del(root, "distances");
    json_object_set_new(root, "schema_version", json_integer(1));
    json_object_set_new(root, "format", json_string("ambient_cube_rgb16f_visibility_f16_le_v1"));
    replace_first_file(folder, root, bytes, sizeof bytes);
    kiln_probes *read = open_folder(folder);
    assert_ok(read, err);
    assert_true(read->schema == 1 && read->probes[1].enabled && !read->distance_maps && !read->rounds);
    assert_near(read->lobes[1].rgb[1][0], 2, 0);
    assert_near(read->probes[1].mean_distance[2], 2, 0);
    kiln_probes_free(read);
}

static void checksums_may_have_white_space_and_keys_may_not_repeat(void **state) {
    (void)state;
    const char *folder = test_folder(), *text = "{\"seed\": 1}";
    digest checksum = digest_of(text, strlen(text));
    manifest m;
    test_write(folder, MANIFEST_NAME, text);
    for (int bare = 0; bare < 2; bare++) {
        test_write(folder, CHECKSUM_NAME, arena_format(test_memory(), NULL, bare ? "%s" : " %s\r\n", checksum.hex));
        assert_ok(manifest_open(&m, &(kiln_source){folder}, &err), err);
        assert_int_equal(m.bare_checksum, bare);
        manifest_close(&m);
    }
    text = "{\"seed\": 1,\n\"seed\": 2}";
    checksum = digest_of(text, strlen(text));
    test_write(folder, MANIFEST_NAME, text);
    test_write(folder, CHECKSUM_NAME, checksum.hex);
    assert_refused(open_folder(folder), err, "manifest.json:2:6: not valid JSON: duplicate");
    assert_refused(kiln_probes_open(&(kiln_source){0}, &err), err, "neither a folder nor");
    assert_null(kiln_probes_open(&(kiln_source){folder}, NULL));
}

static void floats_come_back_exactly_and_are_short(void **state) {
    (void)state;
    setlocale(LC_ALL, "de_DE.UTF-8"); /* a decimal comma, where it is installed */
    unsigned seed = 5;
    for (int round = 0; round < 3; round++) {
        float some[8] = {1e-45f, 1e-30f};
        for (int i = 2; i < 8; i++)
            some[i] = 3 * ((float)i + 0.9f * random_unit(&seed));
        test_volume v = test_volume_make((probe_volume_desc){test_grid(v3_all(0.1f), v3_all(0.1f), 3e38f), 8, some});
        const char *folder = written(&v);
        assert_non_null(strstr((const char *)contents(folder, MANIFEST_NAME).data, " 0.1,\n"));
        kiln_probes *read = open_folder(folder);
        assert_ok(read, err);
        assert_memory_equal(read->anchors, some, sizeof some);
        kiln_probes_free(read);
    }
    setlocale(LC_ALL, "C");
    assert_null(json_floats((float[]){1, INFINITY}, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_follow_the_rule),
        cmocka_unit_test(one_probe_under_a_unit_sky_has_the_known_bytes),
        cmocka_unit_test(reading_gives_back_what_was_written),
        cmocka_unit_test(light_outside_a_halfs_range_is_clamped),
        cmocka_unit_test(any_changed_cut_or_missing_byte_is_refused_by_name),
        cmocka_unit_test(wrong_fields_are_refused_by_key),
        cmocka_unit_test(impossible_records_are_refused_despite_a_right_hash),
        cmocka_unit_test(schema_1_is_read),
        cmocka_unit_test(checksums_may_have_white_space_and_keys_may_not_repeat),
        cmocka_unit_test(floats_come_back_exactly_and_are_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
