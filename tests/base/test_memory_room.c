#include "base/memory_room.h"
#include "support/testing.h"

#include <math.h>

static const char *machine(const char *groups) {
    const char *root = test_folder();
    test_write(root, "proc/meminfo", "MemTotal:  9000 kB\nMemFree:  100 kB\nMemAvailable:  5000 kB\n");
    test_write(root, "proc/self/cgroup", groups);
    return root;
}

static void without_a_limit_the_machine_decides(void **state) {
    (void)state;
    assert_true(isinf(memory_room_under(test_folder())));
    const char *root = machine("0::/job\n");
    test_write(root, "sys/fs/cgroup/job/memory.max", "max\n");
    assert_near(memory_room_under(root), 5000 * 1024, 0);
}

static void the_tightest_group_above_counts_and_caches_do_not(void **state) {
    (void)state;
    const char *root = machine("0::/job/step/task\n");
    test_write(root, "sys/fs/cgroup/job/step/task/memory.max", "8000\n");
    assert_near(memory_room_under(root), 8000, 0);
    test_write(root, "sys/fs/cgroup/job/memory.max", "9000\n");
    test_write(root, "sys/fs/cgroup/job/memory.stat", "anon_thp 1\nanon 3000\nfile 5000\n");
    assert_near(memory_room_under(root), 6000, 0);
}

static void a_container_on_version_1_sees_its_group_at_the_top(void **state) {
    (void)state;
    const char *root = machine("5:cpu,cpuacct:/other\n4:memory:/boxes/one\n0::/\n");
    test_write(root, "sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
    test_write(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    test_write(root, "sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_cache 4000\ntotal_rss 2000\ntotal_rss_huge 0\n");
    assert_near(memory_room_under(root), 5000, 0);
}

static void an_arena_refuses_more_than_is_free(void **state) {
    (void)state;
    arena memory = {0};
    kiln_error err;
    assert_refused(arena_alloc(&memory, (size_t)(memory_room_under("") + 1e9), 1, &err), err, "out of memory");
    assert_int_equal(err.status, KILN_OUT_OF_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(without_a_limit_the_machine_decides),
                                       cmocka_unit_test(the_tightest_group_above_counts_and_caches_do_not),
                                       cmocka_unit_test(a_container_on_version_1_sees_its_group_at_the_top),
                                       cmocka_unit_test(an_arena_refuses_more_than_is_free)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
