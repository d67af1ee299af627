/* Filling a kiln_error where the fault is found. All of these return false, and take a NULL error. */
#pragma once

#include <kiln/common.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* A place in a user's file; any part may be NULL or 0. */
typedef struct location {
    const char *file, *key;
    uint32_t line, column;
} location;

bool fail(kiln_error *err, kiln_status status, const char *format, ...) PRINTF_LIKE(3, 4);
/* KILN_BAD_INPUT at a place, or in a file as a whole. */
bool fail_at(kiln_error *err, location where, const char *format, ...) PRINTF_LIKE(3, 4);
bool fail_in(kiln_error *err, const char *file, const char *format, ...) PRINTF_LIKE(3, 4);
/* KILN_IO_ERROR from errno: "cannot <action>: <reason>", with path_spelling_hint() for a missing file. */
bool fail_errno(kiln_error *err, const char *file, const char *action);
/* Names the place of an error that was raised without one. */
bool error_locate(kiln_error *err, location where);
