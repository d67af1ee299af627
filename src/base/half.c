#include "base/half.h"

/* With its sign, a negative half counts as above every finite one. Masks, since a choice would not be vectorised. */
VECTOR_CLONES static bool any_is_unsound(const uint16_t *halves, size_t count, uint16_t mask) {
    uint16_t found = 0;
    for (size_t i = 0; i < count; i++)
        found |= ((uint16_t)(halves[i] & mask) >= HALF_INFINITY) & (halves[i] != HALF_SIGN);
    return found;
}

bool halves_are_sound(const uint16_t *halves, size_t count, bool may_be_negative) {
    return !any_is_unsound(halves, count, may_be_negative ? HALF_SIGN - 1 : UINT16_MAX);
}
