#include "support/every_kind.h"

#include "artifact/manifest.h"
#include "support/testing.h"

kiln_bake_desc every_kind_desc(void) {
    const char *root = test_folder();
    return (kiln_bake_desc){.scene = "tests/support/every_kind",
                            .root = root,
                            .out = path_join(test_memory(), root, "tmp/out", NULL),
                            .device = "cpu",
                            .threads = 1};
}

bool every_kind_bake(kiln_bake_desc desc, kiln_error *err) {
    kiln_bake_desc detail = desc;
    detail.detail = true;
    return kiln_bake(&desc, NULL, err) && kiln_bake(&detail, NULL, err);
}

typedef struct tally {
    hasher manifests;
    int count;
} tally;

static void add_manifest(void *user, const kiln_verified *artifact) {
    tally *t = user;
    byte_span text = {0};
    file_read(test_memory(), path_join(test_memory(), artifact->folder, MANIFEST_NAME, NULL), SIZE_MAX / 2, &text,
              NULL);
    hash_bytes(&t->manifests, text.data, text.size);
    t->count++;
}

digest every_kind_check(const char *out) {
    tally t = {hasher_start()};
    kiln_error err;
    assert_ok(kiln_verify(out, add_manifest, &t, &err), err);
    assert_int_equal(t.count, 7);
    return hasher_finish(&t.manifests);
}
