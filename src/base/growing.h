/* Arrays that each thread grows and frees on its own, which an arena does not allow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Adds a copy of `item` to an array from malloc(), or from NULL and 0. False, with no change, when memory runs out. */
static inline bool growing_add(void *array_address, uint32_t *count, uint32_t *capacity, const void *item,
                               size_t size) {
    char *items;
    memcpy((void *)&items, array_address, sizeof items);
    if (*count == *capacity) {
        size_t wider = (size_t)*capacity + *capacity / 2 + 4;
        if (wider > UINT32_MAX || !(items = realloc(items, wider * size)))
            return false;
        memcpy(array_address, (const void *)&items, sizeof items);
        *capacity = (uint32_t)wider;
    }
    memcpy(items + size * (*count)++, item, size);
    return true;
}

#define GROWING_ADD(array, count, capacity, item)                                                                      \
    growing_add((void *)&(array), &(count), &(capacity), &(item), sizeof *(array))
