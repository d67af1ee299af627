/* Probe volumes with made-up light, for tests of everything downstream of the baker. */
#pragma once

#include "artifact/probes.h"
#include "support/testing.h"

typedef struct test_volume {
    probe_volume_desc desc;
    probe_site *sites;
    float *light; /* as probe_writer_add() takes it */
    const probe_rounds *rounds;
} test_volume;

kiln_probe_grid test_grid(vec3 min, vec3 max, float spacing);
/* Dark, enabled probes with nothing near. By default there is one anchor, at noon. */
test_volume test_volume_make(probe_volume_desc desc);
/* A probe's 18 or 45 floats in one channel. */
float *test_volume_light(const test_volume *v, uint32_t probe, uint32_t channel);
void test_volume_fill(const test_volume *v, uint32_t probe, uint32_t channel, float level);

store_target test_target(const char *folder, const char *key, bool force);
bool test_volume_write(const test_volume *v, store_target target, kiln_error *err);
/* Written to a new folder and read back. */
kiln_probes *test_volume_open(const test_volume *v);

/* Replaces a manifest, with a checksum that matches. Takes over `root`. */
void test_rewrite_manifest(const char *folder, json_t *root);
