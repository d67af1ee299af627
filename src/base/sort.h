/* Sorting numbers. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

static inline int compare_floats(const void *a, const void *b) {
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* Sorts the values and drops their repeats. Returns how many are left. */
static inline uint32_t sort_distinct(float *values, uint32_t count) {
    uint32_t kept = 0;
    if (count)
        qsort(values, count, sizeof *values, compare_floats);
    for (uint32_t i = 0; i < count; i++)
        if (!kept || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}
