/* Noticing a cancellation inside work that many threads share. Only the thread that started it talks to the caller. */
#pragma once

#include "base/report.h"

#include <stdatomic.h>

typedef struct poller {
    const kiln_callbacks *to;
    const void *owner; /* stands for a thread */
    atomic_bool cancelled;
} poller;

poller poller_start(const kiln_callbacks *to);
/* For any thread, as often as it likes: the caller is asked about ten times a second. */
bool poller_goes_on(poller *p);
/* The same, failing with KILN_CANCELLED. */
bool poller_check(poller *p, kiln_error *err);
