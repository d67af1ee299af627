#include "base/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void report(const kiln_callbacks *to, kiln_message_kind kind, const char *format, ...) {
    if (!to || !to->message)
        return;
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    to->message(to->user, kind, text);
}

bool report_progress(const kiln_callbacks *to, const char *task, double fraction, kiln_error *err) {
    return !to || !to->progress || to->progress(to->user, task, fraction) || fail(err, KILN_CANCELLED, "cancelled");
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *kiln_version(void) { return KILN_VERSION; }
