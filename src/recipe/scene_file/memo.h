/* Remembering one pointer per key, so that work for a prefab placed many times is done once. */
#pragma once

#include "base/arena.h"

/* Set `memory`, and leave the rest zero. */
typedef struct memo {
    arena *memory;
    size_t count, capacity;
    struct memo_slot **slots;
} memo;

/* Where the key's pointer is kept, which starts as NULL and never moves. The key is copied. NULL on failure. */
const void **memo_at(memo *m, const void *key, size_t size, kiln_error *err);
