#include "recipe/nearest.h"

#include "base/vec3.h"
#include "recipe/names.h"

enum { COMPARED_BYTES = 64 };

static char folded(char letter) { return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter; }

/* Edits that turn one name into the other, where a swap of neighbours is one edit and case is free. */
static uint32_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, COMPARED_BYTES), columns = strnlen(b, COMPARED_BYTES);
    uint8_t cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
    for (size_t j = 0; j <= columns; j++)
        cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= rows; i++) {
        cost[i][0] = (uint8_t)i;
        for (size_t j = 1; j <= columns; j++) {
            int best = cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void nearest_offer(nearest_name *search, const char *candidate) {
    if (!candidate || !candidate[0])
        return;
    uint32_t distance = edit_distance(search->wanted, candidate);
    distance = names_nearly_match(search->wanted, candidate) ? 0 : MAX(distance, 1);
    size_t shorter = MIN(strlen(search->wanted), strlen(candidate));
    if (shorter >= 3 && strncmp(search->wanted, candidate, shorter) == 0) /* "rotation" for "rotation_deg" */
        distance = MIN(distance, 2);
    if (!search->best || distance < search->distance) {
        search->best = candidate;
        search->distance = distance;
    }
}

bool fail_unknown_name(kiln_error *err, location where, const char *what, const nearest_name *search) {
    if (!search->best)
        return fail_at(err, where, "no %s is named \"%.128s\", nor has any other name", what, search->wanted);
    return fail_at(err, where, "no %s is named \"%.128s\"; did you mean \"%.128s\"?", what, search->wanted,
                   search->best);
}
