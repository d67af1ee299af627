/* Sharing a GPU: dispatches short enough for a desktop to stay responsive, and turns between Kiln processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct pacer {
    bool direct;    /* KILN_DIRECT=1: no sizing and no turns */
    int gate, turn; /* lock files, or -1 */
    bool has_turn;
    double turn_ms;             /* worked since the turn was taken */
    double ignores_turns_until; /* by clock_seconds() */
    double work_ms, longest_ms;
} pacer;

/* `identity` names the GPU, and is NULL for a device that is not worth taking turns on. */
pacer pacer_open(const char *identity);
void pacer_close(pacer *p);

/* The next dispatch's size, given the last one's and the time that it took. */
uint32_t pacer_next_size(uint32_t planned, uint32_t done, double milliseconds, uint32_t least);
void pacer_record(pacer *p, double milliseconds);

/* Waits for this process's turn, if it does not have it. */
void pacer_take_turn(pacer *p);
bool pacer_turn_is_over(const pacer *p);
/* Call it with nothing left running on the device. */
void pacer_end_turn(pacer *p);
