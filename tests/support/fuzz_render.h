/* What the fuzzers of RIB and of shaders share. */
#pragma once

#include "fuzz_folder.h"

#include <kiln/render.h>

/* A large frame is slow without being wrong. */
static bool stop_after_a_bucket(void *user, const char *task, double fraction) {
    (void)user, (void)task;
    return fraction > 0.2;
}

static inline int fuzz_render(fuzz_path rib) {
    kiln_error err = {0};
    kiln_render_desc desc = {rib.text, fuzz_folder, 1, {.progress = stop_after_a_bucket}};
    fuzz_require(kiln_render(&desc, &err) || err.message[0]);
    return 0;
}
