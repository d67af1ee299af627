#include "base/sealed_file.h"
#include "support/testing.h"

#include <stdio.h>

static const char *within(const char *folder, const char *name) { return path_join(test_memory(), folder, name, NULL); }

static bool opens_after_move(const char *to) {
    const char *folder = test_folder(), *first = within(folder, "bake/key/0.unit"), *moved = within(folder, to);
    kiln_error err;
    assert_ok(sealed_write(first, "first", 5, &err) && sealed_write(moved, "other", 5, &err), err);
    assert_int_equal(rename(first, moved), 0);
    byte_span found;
    if (!sealed_read(test_memory(), moved, &found))
        return false;
    assert_int_equal(found.size, 5);
    assert_memory_equal(found.data, "first", 5);
    return true;
}

static void a_file_put_in_the_place_of_another_is_not_read(void **state) {
    (void)state;
    assert_false(opens_after_move("bake/key/1.unit"));
    assert_false(opens_after_move("bake/other-key/0.unit"));
}

static void the_folders_above_its_own_may_move(void **state) {
    (void)state;
    assert_true(opens_after_move("elsewhere/renamed/key/0.unit"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_file_put_in_the_place_of_another_is_not_read),
                                       cmocka_unit_test(the_folders_above_its_own_may_move)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
