/* The driver through the C API. */
#include "artifact/index.h"
#include "support/every_kind.h"
#include "support/testing.h"

#include <kiln/read.h>

static kiln_error err;

static void the_library_writes_where_its_caller_says(void **state) {
    (void)state;
    kiln_bake_desc desc = every_kind_desc();
    desc.root = NULL;
    desc.out = path_join(test_memory(), test_folder(), "game/assets/light", NULL);
    assert_ok(every_kind_bake(desc, &err), err);
    every_kind_check(desc.out);
    kiln_probes *volume = kiln_probes_open(&(kiln_source){.folder = desc.out}, &err);
    assert_ok(volume, err);
    assert_int_equal(volume->grid.count, 8);
    kiln_probes_free(volume);
}

typedef struct watcher {
    int calls, last_call, results;
} watcher;

static bool count_call(void *user, const char *task, double fraction) {
    watcher *w = user;
    assert_true(task[0] && fraction >= 0 && fraction <= 1);
    return ++w->calls != w->last_call;
}

static void count_result(void *user, const kiln_bake_result *result) {
    (void)result;
    ((watcher *)user)->results++;
}

static kiln_bake_desc watched(watcher *w) {
    kiln_bake_desc desc = every_kind_desc();
    desc.callbacks = (kiln_callbacks){w, .progress = count_call};
    desc.on_result = count_result;
    return desc;
}

/* An unchanged bake is nothing but planning and deciding. */
static void planning_stops_at_any_call(void **state) {
    (void)state;
    watcher w = {0};
    kiln_bake_desc desc = watched(&w);
    assert_ok(kiln_bake(&desc, NULL, &err), err);
    w = (watcher){0};
    assert_ok(kiln_bake(&desc, NULL, &err), err);
    int all = w.calls;
    assert_true(w.results == 6 && all > 2 * w.results);
    for (int last = 1; last <= all; last++) {
        w = (watcher){.last_call = last};
        assert_false(kiln_bake(&desc, NULL, &err));
        assert_true(err.status == KILN_CANCELLED && w.calls == last && w.results == 0);
    }
}

static void a_cancelled_bake_lists_just_what_it_finished(void **state) {
    (void)state;
    for (int last = 1;; last++) {
        watcher w = {.last_call = last};
        kiln_bake_desc desc = watched(&w);
        bool ok = kiln_bake(&desc, NULL, &err);
        assert_true(ok || err.status == KILN_CANCELLED);
        bake_index index;
        assert_ok(index_read(&index, desc.out, &err), err);
        assert_int_equal(index.artifacts.count, w.results);
        for (uint32_t i = 0; i < index.artifacts.count; i++)
            assert_true(index_entry_is_there(&index.artifacts.items[i], desc.out));
        index_close(&index);
        if (ok) {
            assert_true(w.results == 6 && w.calls < last);
            return;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_writes_where_its_caller_says),
                                       cmocka_unit_test(planning_stops_at_any_call),
                                       cmocka_unit_test(a_cancelled_bake_lists_just_what_it_finished)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
