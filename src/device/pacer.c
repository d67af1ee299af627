#include "device/pacer.h"

#include "base/hash.h"
#include "base/report.h"
#include "device/user_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const double AIMED_MS = 3.5, OVERRUN_MS = 6, TURN_MS = 50;
/* A holder that is suspended, not killed, keeps its lock. The others then go on without turns, and ask again later. */
static const double PATIENCE_SECONDS = 2, SECONDS_WITHOUT_TURNS = 30;

static int open_lock(const char *identity, const char *role) {
    arena scratch = {0};
    const char *name = arena_format(&scratch, NULL, "%.16s.%s", digest_of(identity, strlen(identity)).hex, role);
    const char *path = name ? user_cache_path(&scratch, name) : NULL;
    int descriptor = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    arena_release(&scratch);
    return descriptor;
}

pacer pacer_open(const char *identity) {
    const char *direct = getenv("KILN_DIRECT");
    pacer p = {.direct = direct && strcmp(direct, "1") == 0, .gate = -1, .turn = -1};
    if (identity && !p.direct) {
        p.gate = open_lock(identity, "gate");
        p.turn = open_lock(identity, "turn");
    }
    return p;
}

void pacer_close(pacer *p) {
    if (p->gate >= 0)
        close(p->gate);
    if (p->turn >= 0)
        close(p->turn);
    p->gate = p->turn = -1;
}

uint32_t pacer_next_size(uint32_t planned, uint32_t done, double milliseconds, uint32_t least) {
    double fitting = done * AIMED_MS / fmax(milliseconds, 1e-3);
    if (milliseconds <= OVERRUN_MS) /* the short end of a job is mostly overhead, and says little */
        fitting = 2 * done < planned ? planned : fmin(0.5 * (planned + fitting), 4.0 * planned);
    return (uint32_t)fmin(fmax(fitting, least), 1 << 30);
}

void pacer_record(pacer *p, double milliseconds) {
    p->work_ms += milliseconds;
    p->turn_ms += milliseconds;
    p->longest_ms = fmax(p->longest_ms, milliseconds);
}

static bool wait_for_lock(int descriptor) {
    double start = clock_seconds();
    while (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || clock_seconds() - start > PATIENCE_SECONDS)
            return false;
        usleep(200);
    }
    return true;
}

/* Whoever waits for the turn holds the gate, so a process that has just had its turn cannot take it straight back.
 * The system drops both locks when a process dies. */
void pacer_take_turn(pacer *p) {
    if (p->has_turn || p->gate < 0 || p->turn < 0 || clock_seconds() < p->ignores_turns_until)
        return;
    p->has_turn = wait_for_lock(p->gate) && wait_for_lock(p->turn);
    p->turn_ms = 0;
    flock(p->gate, LOCK_UN);
    if (!p->has_turn)
        p->ignores_turns_until = clock_seconds() + SECONDS_WITHOUT_TURNS;
}

bool pacer_turn_is_over(const pacer *p) { return p->has_turn && p->turn_ms >= TURN_MS; }

void pacer_end_turn(pacer *p) {
    if (p->has_turn)
        flock(p->turn, LOCK_UN);
    p->has_turn = false;
}
