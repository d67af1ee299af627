/* Telling a dark room from a dark nook. Keeping light out of every gap in the furniture would cost an export much, and
 * nothing that an engine lights by probes fits into one. */
#pragma once

#include "base/vec3.h"

typedef bool darkness_test(const void *context, vec3 point);

/* Whether no dark space of a quarter of a metre each way lies near the point. */
bool is_nook(vec3 point, darkness_test *is_dark, const void *context);
