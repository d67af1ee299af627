#include "support/testing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static arena memory;
static char *scratch_root;

void check_near(double value, double expected, double tolerance, const char *text, const char *file, int line) {
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s is %.7g, expected %.7g within %.3g\n", text, value, expected, tolerance);
    _fail(file, line);
}

void check_ok(bool ok, const kiln_error *err, const char *text, const char *file, int line) {
    if (ok)
        return;
    char reason[2048];
    print_error("%s failed: %s\n", text, kiln_error_text(err, reason, sizeof reason));
    _fail(file, line);
}

void check_refused(bool ok, const kiln_error *err, const char *words, const char *file, int line) {
    char reason[2048] = "no error";
    if (!ok && strstr(kiln_error_text(err, reason, sizeof reason), words))
        return;
    print_error("expected an error with \"%s\", got: %s\n", words, reason);
    _fail(file, line);
}

void test_skip(const char *reason, const char *file, int line) {
    const char *path = getenv("KILN_SKIP_LOG");
    if (path && path[0]) {
        FILE *log = fopen(path, "a");
        assert_non_null(log);
        fprintf(log, "%s: %s\n", basename(file), reason);
        assert_int_equal(fclose(log), 0);
    }
    print_message("%s\n", reason);
    _skip(file, line);
}

__attribute__((destructor)) static void clean_up(void) {
    if (scratch_root)
        folder_remove(scratch_root, NULL);
    arena_release(&memory);
}

arena *test_memory(void) { return &memory; }

const char *test_folder(void) {
    if (!scratch_root) {
        const char *temporary = getenv("TMPDIR");
        scratch_root = mkdtemp(path_join(&memory, temporary ? temporary : "/tmp", "kiln-test-XXXXXX", NULL));
        assert_non_null(scratch_root);
    }
    char *folder = mkdtemp(path_join(&memory, scratch_root, "XXXXXX", NULL));
    assert_non_null(folder);
    return folder;
}

const char *test_write(const char *folder, const char *name, const char *text) {
    kiln_error err = {0};
    const char *path = path_join(&memory, folder, name, &err);
    assert_ok(folder_create(path_parent(&memory, path, &err), &err) && file_write(path, text, strlen(text), &err), err);
    return path;
}

const char *test_data(const char *name) {
    const char *root = getenv("KILN_TEST_DATA");
    if (!root || !root[0])
        skip("KILN_TEST_DATA is not set");
    return path_join(&memory, root, name, NULL);
}
