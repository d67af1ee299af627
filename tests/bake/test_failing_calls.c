/* Every baker, with one allocation or write failing somewhere. The linker sends those calls here (cmake/tests.cmake).
 */
#include "support/every_kind.h"
#include "support/testing.h"

#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 40 };

typedef struct fault {
    const char *words; /* that the error must hold */
    atomic_long calls;
    long failing_call; /* from 1 */
} fault;

static fault allocating = {"memory"}, allocating_json = {""}, writing = {"No space left on device"};

static bool strikes(fault *f) { return ++f->calls == f->failing_call; }

static void *allocate_for_json(size_t size) { return strikes(&allocating_json) ? NULL : malloc(size); }

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
size_t __real_fwrite(const void *bytes, size_t size, size_t count, FILE *file);
size_t __wrap_fwrite(const void *bytes, size_t size, size_t count, FILE *file);
int __wrap_fsync(int descriptor);
json_t *__real_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error);
json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error);

void *__wrap_calloc(size_t count, size_t size) { return strikes(&allocating) ? NULL : __real_calloc(count, size); }

size_t __wrap_fwrite(const void *bytes, size_t size, size_t count, FILE *file) {
    if (!strikes(&writing))
        return __real_fwrite(bytes, size, count, file);
    errno = ENOSPC;
    return 0;
}

/* Real syncs would take most of the test's time. */
int __wrap_fsync(int descriptor) {
    (void)descriptor;
    errno = ENOSPC;
    return strikes(&writing) ? -1 : 0;
}

/* Jansson 2.14's own lexer does not survive a failed allocation. */
json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error) {
    json_set_alloc_funcs(malloc, free);
    json_t *root = __real_json_loadb(text, size, flags, error);
    json_set_alloc_funcs(allocate_for_json, free);
    return root;
}
// NOLINTEND(bugprone-reserved-identifier)

/* Each bake replaces artifacts with the same bytes, so whether it fails or gets by, the folder must not change. */
static void a_failure_is_named_and_loses_nothing(void **state) {
    fault *f = *state;
    kiln_bake_desc desc = every_kind_desc();
    kiln_error err;
    assert_ok(every_kind_bake(desc, &err), err);
    digest whole = every_kind_check(desc.out);
    desc.force = true;
    f->calls = 0;
    assert_ok(every_kind_bake(desc, &err), err);
    long all = f->calls, step = all / TRIALS + 1, failures = 0;
    unsigned seed = 1;
    for (long first = 1; first <= all; first += step) {
        f->calls = 0;
        f->failing_call = first + rand_r(&seed) % step;
        err = (kiln_error){0};
        bool ok = every_kind_bake(desc, &err);
        long call = f->failing_call;
        f->failing_call = 0;
        if (!ok && (!err.message[0] || !strstr(err.message, f->words)))
            fail_msg("call %ld of %ld: %s: \"%s\"", call, all, err.file, err.message);
        failures += !ok;
        assert_string_equal(every_kind_check(desc.out).hex, whole.hex);
    }
    assert_true(failures > TRIALS / 4);
}

#define FAULT(name)                                                                                                    \
    { #name, a_failure_is_named_and_loses_nothing, .initial_state = &(name) }

int main(void) {
    json_set_alloc_funcs(allocate_for_json, free);
    const struct CMUnitTest tests[] = {FAULT(allocating), FAULT(allocating_json), FAULT(writing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
