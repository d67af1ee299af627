#include "base/half.h"

/* With its sign, a negative half counts as above every finite one. */
VECTOR_CLONES static uint16_t largest_bits(const uint16_t *halves, size_t count, uint16_t mask) {
    uint16_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, (uint16_t)(halves[i] == HALF_SIGN ? 0 : halves[i] & mask));
    return largest;
}

bool halves_are_sound(const uint16_t *halves, size_t count, bool may_be_negative) {
    return largest_bits(halves, count, may_be_negative ? HALF_SIGN - 1 : UINT16_MAX) < HALF_INFINITY;
}
