#include "base/error.h"

#include "base/path_spelling.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(4, 0)
static bool fill(kiln_error *err, kiln_status status, location where, const char *format, va_list arguments) {
    if (!err)
        return false;
    kiln_error filled = {.status = status}; /* apart, since an argument may point into `err` */
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    error_locate(&filled, where);
    *err = filled;
    return false;
}

bool fail(kiln_error *err, kiln_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(err, status, (location){0}, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_at(kiln_error *err, location where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(err, KILN_BAD_INPUT, where, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_in(kiln_error *err, const char *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(err, KILN_BAD_INPUT, (location){.file = file}, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(kiln_error *err, const char *file, const char *action) {
    int reason = errno;
    path_hint hint = err && file && reason == ENOENT ? path_spelling_hint(file) : (path_hint){""};
    fail(err, reason == ENOENT ? KILN_BAD_INPUT : KILN_IO_ERROR, "cannot %s: %s%s", action, strerror(reason),
         hint.text);
    errno = reason;
    return error_locate(err, (location){.file = file});
}

/* A path that is too long keeps its end, which names the file. */
static void set_file(kiln_error *err, const char *path) {
    size_t length = strlen(path);
    const char *cut = length < sizeof err->file ? "" : "...";
    if (cut[0])
        for (path += length + strlen(cut) + 1 - sizeof err->file; (*path & 0xc0) == 0x80;) /* within a character */
            path++;
    snprintf(err->file, sizeof err->file, "%s%s", cut, path);
}

bool error_locate(kiln_error *err, location where) {
    if (!err || err->file[0])
        return false;
    set_file(err, where.file ? where.file : "");
    if (where.key)
        snprintf(err->key, sizeof err->key, "%s", where.key);
    if (where.line) {
        err->line = where.line;
        err->column = where.column;
    }
    return false;
}

const char *kiln_error_text(const kiln_error *error, char *text, size_t capacity) {
    char place[32] = "";
    if (error->line && error->column)
        snprintf(place, sizeof place, ":%u:%u", error->line, error->column);
    else if (error->line)
        snprintf(place, sizeof place, ":%u", error->line);
    snprintf(text, capacity, "%s%s%s%s%s%s", error->file, place, error->file[0] ? ": " : "", error->key,
             error->key[0] ? ": " : "", error->message);
    return text;
}
