/* Finding the islands of a graph, so that each can be worked on alone: by one thread, and within its cache. */
#pragma once

#include "base/arena.h"

/* Every item's parent is itself or a lower item of its island. */
typedef struct linkage {
    uint32_t count;
    _Atomic uint32_t *parents;
} linkage;

bool linkage_start(uint32_t count, arena *memory, linkage *out, kiln_error *err);
/* Any number of threads may call these two at once. The root is an island's lowest item. */
void linkage_join(const linkage *l, uint32_t a, uint32_t b);
uint32_t linkage_root(const linkage *l, uint32_t item);

typedef struct island_batches {
    uint32_t count;
    uint32_t *starts;  /* in `members`, and one more for the end */
    uint32_t *members; /* batch after batch, each in ascending order */
    uint32_t *places;  /* per item: where it is in `members` */
} island_batches;

/* Gathers small islands into batches of about `size` items. A larger island is a batch by itself. */
bool batch_islands(const linkage *l, uint32_t size, arena *memory, island_batches *out, kiln_error *err);
