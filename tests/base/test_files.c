#include "support/testing.h"

#include "artifact/folder.h"
#include "base/file_draft.h"
#include "base/path_spelling.h"
#include "base/size_text.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void check_only_file(const char *folder, const char *path, const char *text) {
    kiln_error err;
    name_list names;
    byte_span contents;
    assert_ok(folder_list(test_memory(), folder, &names, &err), err);
    assert_int_equal(names.count, 1);
    assert_ok(file_read(test_memory(), path, 100, &contents, &err), err);
    assert_string_equal((const char *)contents.data, text);
}

static void a_killed_writer_leaves_only_the_old_file(void **state) {
    (void)state;
    const char *folder = test_folder(), *path = test_write(folder, "a", "old");
    pid_t child = fork();
    if (child == 0) {
        file_draft draft;
        if (!file_draft_begin(&draft, path, NULL))
            _exit(1);
        file_draft_write(&draft, 0, "new", 3);
        raise(SIGKILL);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    check_only_file(folder, path, "old");
    kiln_error err;
    assert_ok(file_write(path, "new", 3, &err), err);
    check_only_file(folder, path, "new");
}

static void a_wrong_case_is_found_past_a_folder_that_lacks_the_file(void **state) {
    (void)state;
    const char *folder = test_folder();
    test_write(folder, "Art/other", "");
    const char *real = test_write(folder, "ART/wood", "");
    assert_non_null(strstr(path_spelling_hint(path_join(test_memory(), folder, "art/Wood", NULL)).text, real));
    assert_string_equal(path_spelling_hint(path_join(test_memory(), folder, "art/stone", NULL)).text, "");
    assert_string_equal(path_spelling_hint(real).text, "");
}

static void sizes_keep_three_digits(void **state) {
    (void)state;
    assert_string_equal(size_text_of(0).text, "0 bytes");
    assert_string_equal(size_text_of(999).text, "999 bytes");
    assert_string_equal(size_text_of(41260).text, "41.3 kB");
    assert_string_equal(size_text_of(999999).text, "1 MB");
    assert_string_equal(size_text_of(2.5e12).text, "2.5 TB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_writer_leaves_only_the_old_file),
        cmocka_unit_test(a_wrong_case_is_found_past_a_folder_that_lacks_the_file),
        cmocka_unit_test(sizes_keep_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
