/* cmocka, and the assertions and folders that the tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* the library has its own */
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))
#undef skip /* as skip("the reason"); CI fails on one that .ci/skips does not list */
#define skip(...) test_skip("" __VA_ARGS__, __FILE__, __LINE__)

#include "base/file.h"

#define assert_near(value, expected, tolerance) check_near(value, expected, tolerance, #value, __FILE__, __LINE__)
/* Within a share of the expected value: 0.01 is 1%. */
#define assert_within(value, expected, share) assert_near(value, expected, (share)*__builtin_fabs(expected))
/* `call` must succeed; `err` is the kiln_error that it fills. */
#define assert_ok(call, err) check_ok((call) != 0, &(err), #call, __FILE__, __LINE__)
/* `call` must fail with an error whose full text holds `words`. */
#define assert_refused(call, err, words) check_refused((call) != 0, &(err), words, __FILE__, __LINE__)

void check_near(double value, double expected, double tolerance, const char *text, const char *file, int line);
void check_ok(bool ok, const kiln_error *err, const char *text, const char *file, int line);
void check_refused(bool ok, const kiln_error *err, const char *words, const char *file, int line);
void test_skip(const char *reason, const char *file, int line);

/* Memory that lasts until the program ends. */
arena *test_memory(void);
/* A new empty folder, removed when the program ends. */
const char *test_folder(void);
/* Writes a text file, with any missing folders, and returns its path. */
const char *test_write(const char *folder, const char *name, const char *text);
/* A path under $KILN_TEST_DATA; skips the test when that is not set. */
const char *test_data(const char *name);
