/* Suggesting the name that a user meant. */
#pragma once

#include "base/error.h"

/* Start from {.wanted = name}, and offer each valid name in turn. */
typedef struct nearest_name {
    const char *wanted, *best;
    uint32_t distance;
} nearest_name;

/* Empty and NULL names are passed over. */
void nearest_offer(nearest_name *search, const char *candidate);
/* Fails with: no <what> is named "<wanted>"; did you mean "<best>"? */
bool fail_unknown_name(kiln_error *err, location where, const char *what, const nearest_name *search);
