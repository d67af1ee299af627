#include "base/poller.h"

static const double SECONDS_BETWEEN_POLLS = 0.1;

/* It outlasts a poller, so that a run of short steps is polled too. */
static _Thread_local double last_poll;

poller poller_start(const kiln_callbacks *to) { return (poller){to, &last_poll}; }

bool poller_goes_on(poller *p) {
    if (p->to && p->owner == &last_poll && !p->cancelled && clock_seconds() - last_poll >= SECONDS_BETWEEN_POLLS) {
        p->cancelled = !report_poll(p->to, NULL);
        last_poll = clock_seconds();
    }
    return !p->cancelled;
}

bool poller_check(poller *p, kiln_error *err) { return poller_goes_on(p) || fail(err, KILN_CANCELLED, "cancelled"); }
