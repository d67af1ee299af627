/* Every distinct string gets a number, which is how shaders hold and compare them. Threads may share a table. */
#pragma once

#include "base/arena.h"

#include <pthread.h>

enum { STRINGS_MOST = 1 << 20, STRINGS_MOST_BYTES = 256 << 20 };

typedef struct string_table {
    arena memory;
    pthread_mutex_t lock;
    uint32_t count, slot_mask, *slots;
    size_t bytes;
    const char **texts; /* never moves; 0 is "" */
} string_table;

bool strings_start(string_table *table, kiln_error *err);
void strings_release(string_table *table);
bool strings_add(string_table *table, const char *text, size_t length, uint32_t *number, kiln_error *err);
/* The table's own copy, so that equal strings are equal pointers. NULL on failure. */
const char *strings_keep(string_table *table, const char *text, kiln_error *err);
