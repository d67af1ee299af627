/* Sorting numbered things by a key, with ties broken so that every C library gives one order. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

typedef struct ranked {
    float key;
    uint32_t item;
} ranked;

static inline int compare_ranked(const void *a, const void *b) {
    const ranked *p = a, *q = b;
    return p->key != q->key ? (p->key > q->key) - (p->key < q->key) : (p->item > q->item) - (p->item < q->item);
}

/* Lowest key first. */
static inline void sort_ranked(ranked *items, size_t count) { qsort(items, count, sizeof *items, compare_ranked); }
