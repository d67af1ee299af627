/* fopen() here stands in front of the system's, and shows the library a made-up container. */
#include "artifact/folder.h"
#include "base/threads.h"
#include "base/vec3.h"
#include "support/every_kind.h"
#include "support/testing.h"

#include <dlfcn.h>
#include <kiln/bake.h>
#include <kiln/cloud.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *shown_root;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
FILE *fopen(const char *path, const char *mode) {
    char moved[1024];
    bool is_shown = shown_root && (strcmp(path, "/proc/self/cgroup") == 0 || strncmp(path, "/sys/fs/cgroup", 14) == 0);
    snprintf(moved, sizeof moved, "%s%s", is_shown ? shown_root : "", path);
    return ((__typeof__(&fopen))dlsym(RTLD_NEXT, "fopen"))(moved, mode);
}

static const char *container(const char *groups) {
    const char *root = test_folder();
    test_write(root, "proc/self/cgroup", groups);
    return root;
}

static void the_tightest_quota_above_counts_and_is_rounded_up(void **state) {
    (void)state;
    assert_true(isinf(thread_quota_under(test_folder())));
    const char *root = container("0::/pod/box\n");
    test_write(root, "sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    assert_true(isinf(thread_quota_under(root)));
    test_write(root, "sys/fs/cgroup/pod/cpu.max", "125000 50000\n");
    assert_near(thread_quota_under(root), 3, 0);
    test_write(root, "sys/fs/cgroup/cpu.max", "1000 100000\n");
    assert_near(thread_quota_under(root), 1, 0);
}

static void version_1_lists_the_controller_among_others(void **state) {
    (void)state;
    const char *root = container("6:cpuset:/other\n5:cpuacct,cpu:/boxes/one\n0::/\n");
    test_write(root, "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    test_write(root, "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    test_write(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    test_write(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_true(isinf(thread_quota_under(root)));
    test_write(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    assert_near(thread_quota_under(root), 4, 0);
}

static int team_of_call(uint32_t wanted) {
    int before = threads_enter(wanted), team = omp_get_max_threads();
    int outer = threads_enter(0);
    assert_int_equal(omp_get_max_threads(), team);
    threads_leave(outer);
    threads_leave(before);
    assert_int_equal(omp_get_max_threads(), 6);
    return team;
}

static int show_one_processor(void **state) {
    (void)state;
    shown_root = container("0::/\n");
    test_write(shown_root, "sys/fs/cgroup/cpu.max", "100000 100000\n");
    omp_set_num_threads(6);
    return unsetenv("OMP_NUM_THREADS");
}

static void a_chosen_number_wins_over_the_quota(void **state) {
    (void)state;
    assert_int_equal(team_of_call(0), 1);
    assert_int_equal(team_of_call(5), 5);
    setenv("OMP_NUM_THREADS", "6", true);
    assert_int_equal(team_of_call(0), 6);
    assert_int_equal(team_of_call(5), 5);
}

static void the_affinity_mask_counts_too(void **state) {
    (void)state;
    shown_root = container("0::/\n");
    cpu_set_t usual, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof usual, &usual) | sched_setaffinity(0, sizeof one, &one), 0);
    int team = team_of_call(0);
    sched_setaffinity(0, sizeof usual, &usual);
    assert_int_equal(team, 1);
}

static uint32_t threads_alive(void) {
    name_list tasks;
    assert_true(folder_list(test_memory(), "/proc/self/task", &tasks, NULL));
    return tasks.count;
}

/* A team's threads outlast their work, so any that started can be counted afterwards. */
static void public_calls_start_no_thread_under_a_quota_of_one(void **state) {
    (void)state;
    enum { POINTS = 1 << 17 };
    uint32_t at_first = threads_alive();
    float *numbers = ARENA_NEW(test_memory(), float, (size_t)3 * POINTS, NULL);
    for (int i = 0; i < 3 * POINTS; i++)
        numbers[i] = 2 + sinf((float)i);
    const char *folder = test_folder(), *cloud = path_join(test_memory(), folder, "a.ptc", NULL);
    kiln_error err;
    kiln_cloud_desc points = {&(kiln_cloud_channel){"value", .floats = 1}, 1, POINTS, numbers, NULL, numbers, numbers};
    assert_ok(kiln_cloud_write(cloud, &points, &err), err);
    assert_ok(kiln_brickmap_make(cloud, path_join(test_memory(), folder, "a.bkm", NULL), NULL, &err), err);
    assert_int_equal(threads_alive(), at_first);

    kiln_device_info cpu;
    kiln_list_devices(&cpu, 1);
    assert_string_equal(cpu.name, "1 threads");
}

static bool note_team(void *largest, const char *task, double fraction) {
    (void)task, (void)fraction;
    *(int *)largest = MAX(*(int *)largest, omp_get_max_threads());
    return true;
}

/* Threads cannot be counted here: TBB starts an idle one when Embree lifts its limit. */
static void a_bake_follows_the_quota_unless_told_otherwise(void **state) {
    (void)state;
    for (uint32_t wanted = 0; wanted <= 3; wanted += 3) {
        int largest = 0;
        kiln_error err;
        kiln_bake_desc desc = every_kind_desc();
        desc.threads = wanted;
        desc.callbacks = (kiln_callbacks){&largest, .progress = note_team};
        assert_ok(every_kind_bake(desc, &err), err);
        assert_int_equal(largest, wanted ? wanted : 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_above_counts_and_is_rounded_up),
        cmocka_unit_test(version_1_lists_the_controller_among_others),
        cmocka_unit_test_setup(a_chosen_number_wins_over_the_quota, show_one_processor),
        cmocka_unit_test_setup(the_affinity_mask_counts_too, show_one_processor),
        cmocka_unit_test_setup(public_calls_start_no_thread_under_a_quota_of_one, show_one_processor),
        cmocka_unit_test_setup(a_bake_follows_the_quota_unless_told_otherwise, show_one_processor)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
