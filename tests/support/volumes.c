#include "support/volumes.h"

#include <stdlib.h>

kiln_probe_grid test_grid(vec3 min, vec3 max, float spacing) {
    kiln_error err = {0};
    kiln_probe_grid grid;
    assert_ok(probe_grid_make(min, max, spacing, &grid, &err), err);
    return grid;
}

static size_t light_offset(const probe_volume_desc *desc, size_t probe, uint32_t channel) {
    return (probe * (desc->anchor_count + (desc->emitter_scales != NULL)) + channel) * (desc->harmonics ? 45 : 18);
}

test_volume test_volume_make(probe_volume_desc desc) {
    static const float NOON = 12;
    if (!desc.anchors) {
        desc.anchors = &NOON;
        desc.anchor_count = 1;
    }
    desc.sample_count = MAX(desc.sample_count, 1);
    test_volume v = {desc, ARENA_NEW(test_memory(), probe_site, desc.grid.count, NULL),
                     ARENA_NEW(test_memory(), float, light_offset(&desc, desc.grid.count, 0), NULL)};
    for (uint32_t i = 0; i < desc.grid.count; i++) {
        v.sites[i].geometry.flags = PROBE_ENABLED;
        for (int face = 0; face < 6; face++) {
            v.sites[i].geometry.mean_distance[face] = half_from_float(4);
            v.sites[i].geometry.mean_square_distance[face] = half_from_float(16);
        }
    }
    return v;
}

float *test_volume_light(const test_volume *v, uint32_t probe, uint32_t channel) {
    return v->light + light_offset(&v->desc, probe, channel);
}

void test_volume_fill(const test_volume *v, uint32_t probe, uint32_t channel, float level) {
    for (int k = 0; k < 18; k++)
        test_volume_light(v, probe, channel)[k] = level;
}

store_target test_target(const char *folder, const char *key, bool force) {
    return (store_target){&probes_kind, folder, digest_of(key, strlen(key)), force};
}

bool test_volume_write(const test_volume *v, store_target target, kiln_error *err) {
    probe_writer *writer = probe_writer_begin(&target, &v->desc, err);
    if (writer && probe_writer_add(writer, v->desc.grid.count, v->sites, v->light, err))
        return probe_writer_commit(writer, v->rounds, err);
    probe_writer_abandon(writer);
    return false;
}

kiln_probes *test_volume_open(const test_volume *v) {
    kiln_error err = {0};
    const char *folder = test_folder();
    assert_ok(test_volume_write(v, test_target(folder, "", false), &err), err);
    kiln_probes *opened = kiln_probes_open(&(kiln_source){.folder = folder}, &err);
    assert_ok(opened, err);
    return opened;
}

void test_rewrite_manifest(const char *folder, json_t *root) {
    char *text = json_dumps(root, 0);
    digest checksum = digest_of(text, strlen(text));
    test_write(folder, MANIFEST_NAME, text);
    test_write(folder, CHECKSUM_NAME, checksum.hex);
    free(text);
    json_decref(root);
}
