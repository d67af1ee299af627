/* The calls that change a folder are defined here, in place of the C library's, so that a test can fail or kill the
 * writer at each of them in turn. */
#include "artifact/folder.h"
#include "support/volumes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static kiln_error err;
static struct {
    int calls_left; /* before the mishap; 0 for never */
    bool kills, struck;
    bool plain_file_system; /* without exchange or hard links */
    bool in_allocations;
} mishap;

static bool strikes(bool is_allocation) {
    if (is_allocation != mishap.in_allocations || !mishap.calls_left || --mishap.calls_left)
        return false;
    if (mishap.kills)
        raise(SIGKILL);
    errno = ENOSPC;
    return mishap.struck = true;
}

static int unsupported(int reason) {
    errno = reason;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int renameat2(int from_base, const char *from, int to_base, const char *to, unsigned flags) {
    if (flags && mishap.plain_file_system)
        return unsupported(EINVAL);
    return strikes(false) ? -1 : (int)syscall(SYS_renameat2, from_base, from, to_base, to, flags);
}
int linkat(int from_base, const char *from, int to_base, const char *to, int flags) {
    if (mishap.plain_file_system)
        return unsupported(EPERM);
    return strikes(false) ? -1 : (int)syscall(SYS_linkat, from_base, from, to_base, to, flags);
}
int rename(const char *from, const char *to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }
int mkdir(const char *path, mode_t mode) { return strikes(false) ? -1 : mkdirat(AT_FDCWD, path, mode); }
int remove(const char *path) { return strikes(false) ? -1 : unlink(path) == 0 ? 0 : rmdir(path); }
int fsync(int descriptor) { return descriptor < 0 || strikes(false) ? -1 : 0; }
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
void *__libc_calloc(size_t count, size_t size);
void *calloc(size_t count, size_t size) { return strikes(true) ? NULL : __libc_calloc(count, size); }
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static const char *at(const char *folder, const char *name) { return path_join(test_memory(), folder, name, NULL); }

/* Its seed says which one it is. Odd ones have a second anchor, and so one more file. */
static test_volume version(uint32_t seed) {
    static const float HOURS[] = {8, 12};
    return test_volume_make((probe_volume_desc){test_grid(v3_all(0), v3_all(1), 1), 1 + seed % 2, HOURS, 1, seed});
}

static store_target target_of(const char *folder, uint32_t seed, bool force) {
    return test_target(folder, arena_format(test_memory(), NULL, "%u", seed), force);
}

static bool bake(const char *folder, uint32_t seed, bool force) {
    test_volume v = version(seed);
    return test_volume_write(&v, target_of(folder, seed, force), &err);
}

static store_decision decide(const char *folder, uint32_t seed, bool force) {
    store_target target = target_of(folder, seed, force);
    return store_decide(&target, &err);
}

static uint32_t version_in(const char *folder) {
    kiln_probes *read = kiln_probes_open(&(kiln_source){folder}, &err);
    assert_ok(read, err);
    uint32_t seed = read->seed;
    kiln_probes_free(read);
    return seed;
}

static uint32_t entry_count(const char *folder) {
    name_list entries;
    assert_ok(folder_list(test_memory(), folder, &entries, &err), err);
    return entries.count;
}

static void assert_text(const char *path, const char *text) {
    byte_span bytes;
    assert_ok(file_read(test_memory(), path, 100, &bytes, &err), err);
    assert_string_equal(bytes.data, text);
}

/* Version 1, sharing its folder with another artifact and a user's things. */
static const char *crowded_folder(const char *parent) {
    const char *out = at(parent, "out");
    test_write(out, "source.json", "source");
    assert_ok(bake(at(out, "props/other"), 40, false), err);
    assert_ok(bake(out, 1, false), err);
    test_write(out, "probe-000-backup.bin", "mine");
    assert_int_equal(symlink("source.json", at(out, "link")), 0);
    return out;
}

static void assert_neighbours_whole(const char *out) {
    assert_text(at(out, "link"), "source");
    assert_text(at(out, "probe-000-backup.bin"), "mine");
    assert_int_equal(version_in(at(out, "props/other")), 40);
}

static void the_decision_follows_the_key(void **state) {
    (void)state;
    const char *out = at(test_folder(), "deep/out");
    assert_int_equal(decide(out, 1, false), STORE_BAKE);
    assert_false(path_exists(out));
    assert_ok(bake(out, 1, false), err);
    assert_int_equal(decide(out, 1, false), STORE_UNCHANGED);
    assert_int_equal(decide(out, 1, true), STORE_BAKE);
    assert_refused(decide(out, 2, false), err, "different result; pass --force");
    assert_refused(bake(out, 2, false), err, "different result; pass --force");
    assert_int_equal(version_in(out), 1);
    assert_int_equal(decide(out, 2, true), STORE_BAKE);

    store_target huge = target_of(out, 2, true);
    huge.bytes = UINT64_MAX;
    assert_refused(store_decide(&huge, &err), err, "B free");
}

static void a_damaged_artifact_needs_force(void **state) {
    (void)state;
    static const char *const NAMES[] = {"probe-000.bin", "distances.bin", MANIFEST_NAME, CHECKSUM_NAME};
    const char *out = at(test_folder(), "out");
    for (size_t i = 0; i < 2 * COUNT_OF(NAMES); i++) {
        assert_ok(bake(out, 1, true), err);
        const char *path = test_write(out, NAMES[i / 2], "damage");
        if (i % 2)
            unlink(path);
        assert_refused(kiln_verify(out, NULL, NULL, &err), err, NAMES[i / 2]);
        assert_refused(decide(out, 1, false), err, "--force");
        assert_int_equal(decide(out, 1, true), STORE_BAKE);
    }
}

static void a_foreign_folder_is_never_replaced(void **state) {
    (void)state;
    static const char *const NAMES[] = {MANIFEST_NAME, "distances.bin"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *out = test_folder(), *path = test_write(out, NAMES[i], "{\"name\": \"mine\"}");
        assert_refused(decide(out, 1, true), err, "never replaced");
        assert_refused(bake(out, 1, true), err, NAMES[i]);
        assert_refused(bake(path, 1, true), err, "Not a directory");
        assert_refused(kiln_verify(out, NULL, NULL, &err), err, "no artifact");
        assert_text(path, "{\"name\": \"mine\"}");
    }
    artifact_kind solitary = probes_kind;
    solitary.shares_folder = false;
    store_target target = {&solitary, test_folder(), .force = true};
    assert_int_equal(store_decide(&target, &err), STORE_BAKE);
    test_write(target.folder, "notes.txt", "");
    assert_refused(store_decide(&target, &err), err, "holds notes.txt");
}

static void replacing_keeps_all_else_and_drops_its_own(void **state) {
    (void)state;
    const char *parent = test_folder(), *out = crowded_folder(parent);
    struct stat before, after;
    assert_int_equal(chmod(out, 0750) | stat(at(out, "props"), &before), 0);
    assert_ok(bake(out, 2, true), err);
    assert_int_equal(version_in(out), 2);
    assert_neighbours_whole(out);
    assert_false(path_exists(at(out, "probe-001.bin")));
    assert_true(stat(at(out, "props"), &after) == 0 && after.st_ino == before.st_ino);
    assert_true(stat(out, &after) == 0 && (after.st_mode & ALLPERMS) == 0750);
    assert_int_equal(entry_count(parent), 1);
}

static void a_draft_that_does_not_read_back_is_not_swapped_in(void **state) {
    (void)state;
    const char *parent = test_folder(), *out = crowded_folder(parent);
    test_volume v = version(2);
    v.sites[3].geometry.offset[0] = half_from_float(0.75f);
    assert_refused(test_volume_write(&v, target_of(out, 2, true), &err), err, "probe 3 has an offset");
    store_target target = target_of(out, 2, true);
    store_draft *draft = store_begin(&target, &err);
    assert_refused(store_open(draft, "../escape", &err), err, "cannot be the name");
    assert_refused(store_commit(draft, json_f32(NAN), &err), err, "not finite");
    assert_int_equal(version_in(out), 1);
    assert_int_equal(entry_count(parent), 1);
}

/* After any mishap, asking for a decision leaves one whole version, all its neighbours, and no litter. */
static void assert_recovers(const char *parent, const char *out) {
    mishap.calls_left = 0;
    store_decision decision = decide(out, 2, false);
    assert_int_equal(version_in(out), decision == STORE_UNCHANGED ? 2 : 1);
    assert_neighbours_whole(out);
    assert_int_equal(entry_count(out), decision == STORE_UNCHANGED ? 8 : 9);
    assert_int_equal(entry_count(parent), 1);
    assert_ok(bake(out, 1, true), err);
}

static bool survives(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0);
    return !WIFSIGNALED(status);
}

static void a_kill_at_any_step_loses_nothing(void **state) {
    (void)state;
    const char *parent = test_folder(), *out = crowded_folder(parent);
    for (int plain = 0; plain < 2; plain++) {
        mishap.plain_file_system = plain;
        int step = 1;
        for (bool finished = false; !finished; step++) {
            pid_t child = fork();
            if (child == 0) {
                mishap.calls_left = step;
                mishap.kills = true;
                _exit(!bake(out, 2, true));
            }
            finished = survives(child);
            if (!plain) { /* nothing is ever out of sight, even before the recovery */
                assert_in_range(version_in(out), 1, 2);
                assert_neighbours_whole(out);
                assert_ok(kiln_verify(parent, NULL, NULL, &err), err);
            }
            assert_recovers(parent, out);
        }
        assert_true(step > 25);
    }
    mishap.plain_file_system = false;
}

static void a_failure_at_any_step_loses_nothing(void **state) {
    (void)state;
    const char *parent = test_folder(), *out = crowded_folder(parent);
    test_volume v = version(2);
    store_target target = target_of(out, 2, true);
    for (int kind = 0; kind < 3; kind++) {
        mishap.plain_file_system = kind == 1;
        mishap.in_allocations = kind == 2;
        mishap.struck = true;
        for (int step = 1; mishap.struck; step++) {
            mishap.calls_left = step;
            mishap.struck = false;
            kiln_error reason = {0};
            bool ok = test_volume_write(&v, target, &reason);
            mishap.calls_left = 0;
            assert_true(ok ? version_in(out) == 2 : reason.status != KILN_OK && mishap.struck);
            assert_recovers(parent, out);
        }
    }
    mishap.in_allocations = false;
}

static void a_full_disk_is_reported_by_name(void **state) {
    (void)state;
    const char *parent = test_folder(), *out = crowded_folder(parent);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    bool ok = bake(out, 2, true);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_refused(ok, err, "out/distances.bin: cannot write");
    assert_int_equal(err.status, KILN_IO_ERROR);
    assert_recovers(parent, out);
}

static void writers_and_readers_at_once_see_only_whole_artifacts(void **state) {
    (void)state;
    const char *parent = test_folder(), *out = crowded_folder(parent), *inner = at(out, "props/busy");
    pid_t writers[3];
    for (uint32_t w = 0; w < COUNT_OF(writers); w++) {
        writers[w] = fork();
        for (int round = 0; writers[w] == 0; round++) {
            if (!bake(w == 2 ? inner : out, w + 1, true))
                _exit(fprintf(stderr, "%s: %s\n", err.file, err.message) > 0);
            if (round == 40)
                _exit(0);
        }
    }
    for (int round = 0; round < 300; round++) {
        assert_in_range(version_in(out), 1, 2);
        assert_int_equal(version_in(at(out, "props/other")), 40);
    }
    for (uint32_t w = 0; w < COUNT_OF(writers); w++)
        assert_true(survives(writers[w]));
    assert_neighbours_whole(out);
    assert_int_equal(version_in(inner), 3);
    assert_int_equal(entry_count(parent) + entry_count(at(out, "props")), 1 + 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_decision_follows_the_key),
        cmocka_unit_test(a_damaged_artifact_needs_force),
        cmocka_unit_test(a_foreign_folder_is_never_replaced),
        cmocka_unit_test(replacing_keeps_all_else_and_drops_its_own),
        cmocka_unit_test(a_draft_that_does_not_read_back_is_not_swapped_in),
        cmocka_unit_test(a_kill_at_any_step_loses_nothing),
        cmocka_unit_test(a_failure_at_any_step_loses_nothing),
        cmocka_unit_test(a_full_disk_is_reported_by_name),
        cmocka_unit_test(writers_and_readers_at_once_see_only_whole_artifacts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
