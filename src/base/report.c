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

static _Thread_local char last_task[128];
static _Thread_local double last_fraction;

bool report_progress(const kiln_callbacks *to, const char *task, double fraction, kiln_error *err) {
    snprintf(last_task, sizeof last_task, "%s", task);
    last_fraction = fraction;
    return report_poll(to, err);
}

bool report_poll(const kiln_callbacks *to, kiln_error *err) {
    return !to || !to->progress || to->progress(to->user, last_task, last_fraction) ||
           fail(err, KILN_CANCELLED, "cancelled");
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void clock_pause(double seconds) {
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

const char *kiln_version(void) { return KILN_VERSION; }
