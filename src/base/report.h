/* Talking to the caller of long work. `to` may be NULL. Call these from one thread at a time. */
#pragma once

#include "base/error.h"

void report(const kiln_callbacks *to, kiln_message_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Fails with KILN_CANCELLED when the caller asks to stop. */
bool report_progress(const kiln_callbacks *to, const char *task, double fraction, kiln_error *err);
/* The same from a step that does not know how far the whole is: it repeats this thread's last report. */
bool report_poll(const kiln_callbacks *to, kiln_error *err);
/* Seconds on a clock that never steps back. */
double clock_seconds(void);
void clock_pause(double seconds);
