#include "base/size_text.h"

#include "base/arena.h"

#include <stdio.h>

size_text size_text_of(double bytes) {
    static const char *const UNITS[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1000;
    size_text made;
    snprintf(made.text, sizeof made.text, "%.3g %s", bytes, unit == 0 && bytes == 1 ? "byte" : UNITS[unit]);
    return made;
}
