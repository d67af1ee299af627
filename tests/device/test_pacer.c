#include "support/testing.h"

#include "base/report.h"
#include "device/pacer.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEAST = 64 };

static void dispatches_settle_near_their_aim_on_any_device(void **state) {
    (void)state;
    const double overhead_ms = 0.05, items_per_ms[] = {100, 1e4, 1e7};
    for (size_t device = 0; device < COUNT_OF(items_per_ms); device++) {
        uint32_t size = LEAST;
        double milliseconds = 0;
        for (int i = 0; i < 30; i++) {
            milliseconds = overhead_ms + size / items_per_ms[device];
            assert_true(milliseconds < 6);
            size = pacer_next_size(size, size, milliseconds, LEAST);
        }
        assert_within(milliseconds, 3.5, 0.02);
    }
}

static void one_long_dispatch_shrinks_the_next_at_once(void **state) {
    (void)state;
    assert_int_equal(pacer_next_size(100000, 100000, 7, LEAST), 50000);
    assert_int_equal(pacer_next_size(100000, 1000, 35, LEAST), 100);
    assert_int_equal(pacer_next_size(100, 100, 1e6, LEAST), LEAST);
}

static void short_or_untimed_dispatches_do_not_mislead(void **state) {
    (void)state;
    assert_int_equal(pacer_next_size(100000, 10, 1, LEAST), 100000);
    assert_int_equal(pacer_next_size(1000, 1000, 0, LEAST), 4000);
    assert_int_equal(pacer_next_size(1 << 30, 1 << 30, 0, LEAST), 1 << 30);
}

static void a_turn_lasts_fifty_milliseconds_of_work(void **state) {
    (void)state;
    pacer p = pacer_open("counted");
    pacer_take_turn(&p);
    pacer_record(&p, 45);
    assert_false(pacer_turn_is_over(&p));
    pacer_record(&p, 5);
    assert_true(pacer_turn_is_over(&p));
    pacer_end_turn(&p);
    pacer_take_turn(&p);
    assert_true(p.has_turn && !pacer_turn_is_over(&p));
    assert_true(p.work_ms == 50 && p.longest_ms == 45);
    pacer_close(&p);
}

static void direct_mode_and_other_devices_do_not_wait(void **state) {
    (void)state;
    pacer holder = pacer_open("first"), other = pacer_open("second");
    setenv("KILN_DIRECT", "1", 1);
    pacer direct = pacer_open("first");
    unsetenv("KILN_DIRECT");
    pacer_take_turn(&holder);
    pacer_take_turn(&other);
    pacer_take_turn(&direct);
    assert_true(holder.has_turn && other.has_turn);
    assert_true(direct.direct && !direct.has_turn && direct.ignores_turns_until == 0);
    pacer_close(&holder);
    pacer_close(&other);
}

static void wait_for_rival_at_gate(const pacer *p) {
    while (flock(p->gate, LOCK_EX | LOCK_NB) == 0) {
        flock(p->gate, LOCK_UN);
        usleep(1000);
    }
}

/* A process that notes each of its turns in `log`, and keeps the last one until it is killed. */
static pid_t start_rival(const char *identity, int turns, int log) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pacer p = pacer_open(identity);
    for (;;) {
        pacer_take_turn(&p);
        if (write(log, p.has_turn ? "b" : "?", 1) != 1 || --turns == 0)
            pause();
        wait_for_rival_at_gate(&p);
        pacer_end_turn(&p);
    }
}

static void kill_rival(pid_t rival) {
    kill(rival, SIGKILL);
    waitpid(rival, NULL, 0);
}

static void two_processes_alternate_until_one_is_killed_in_its_turn(void **state) {
    (void)state;
    int log[2];
    char order[32] = "";
    assert_int_equal(pipe(log), 0);
    pid_t rival = start_rival("shared", 6, log[1]);
    assert_int_equal(read(log[0], order, 1), 1);
    pacer p = pacer_open("shared");
    for (int turn = 0; turn < 5; turn++) {
        pacer_take_turn(&p);
        assert_int_equal(write(log[1], p.has_turn ? "a" : "?", 1), 1);
        wait_for_rival_at_gate(&p);
        pacer_end_turn(&p);
    }
    for (int i = 1; i < 11; i++)
        assert_int_equal(read(log[0], order + i, 1), 1);
    assert_string_equal(order, "bababababab");
    kill_rival(rival);
    pacer_take_turn(&p);
    assert_true(p.has_turn);
    pacer_close(&p);
}

static void a_holder_that_never_lets_go_delays_the_others_once(void **state) {
    (void)state;
    pacer stuck = pacer_open("stuck"), p = pacer_open("stuck");
    pacer_take_turn(&stuck);
    pacer_take_turn(&p);
    assert_true(!p.has_turn && p.ignores_turns_until > clock_seconds());
    pacer_end_turn(&stuck);
    pacer_take_turn(&stuck); /* the gate was given back */
    assert_true(stuck.has_turn);
    pacer_close(&stuck);
    p.ignores_turns_until = clock_seconds();
    pacer_take_turn(&p);
    assert_true(p.has_turn);
    pacer_close(&p);
}

int main(void) {
    setenv("XDG_CACHE_HOME", test_folder(), 1);
    unsetenv("KILN_DIRECT");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dispatches_settle_near_their_aim_on_any_device),
        cmocka_unit_test(one_long_dispatch_shrinks_the_next_at_once),
        cmocka_unit_test(short_or_untimed_dispatches_do_not_mislead),
        cmocka_unit_test(a_turn_lasts_fifty_milliseconds_of_work),
        cmocka_unit_test(direct_mode_and_other_devices_do_not_wait),
        cmocka_unit_test(two_processes_alternate_until_one_is_killed_in_its_turn),
        cmocka_unit_test(a_holder_that_never_lets_go_delays_the_others_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
