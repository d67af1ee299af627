/* What a first recipe takes from the shape of a scene. */
#pragma once

#include "base/bounds.h"
#include "scene/world.h"

/* Around the scene's detail, without a huge ground, a sky dome, blockers or strays far away. Relative to world.origin.
 */
bool init_find_detail(const world *w, bounds *detail, kiln_error *err);

/* A box a little larger than the detail, and a length that suits its scale, from which a lightmap and a lone reflection
 * take their sizes. Every number is exact in a float. */
typedef struct fitted_frame {
    double min[3], max[3], step;
} fitted_frame;

fitted_frame init_fit_frame(const world *w, bounds detail);

static inline bounds frame_bounds(const world *w, const fitted_frame *frame) {
    return (bounds){world_relative(w, (dvec3){frame->min[0], frame->min[1], frame->min[2]}),
                    world_relative(w, (dvec3){frame->max[0], frame->max[1], frame->max[2]})};
}

typedef struct fitted_lightmap {
    uint32_t size;       /* 0 leaves it to the baker, which knows how many charts there are */
    const char *why_off; /* NULL for a scene that gets one */
} fitted_lightmap;

fitted_lightmap init_fit_lightmap(const world *w, const fitted_frame *frame);
