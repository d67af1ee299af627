/* Between vec3 and the float[3] of the public headers. */
#pragma once

#include "base/vec3.h"

static inline vec3 v3_from(const float values[3]) { return v3(values[0], values[1], values[2]); }
static inline void v3_store(vec3 v, float values[3]) { memcpy(values, &v, sizeof v); }
