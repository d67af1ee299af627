/* Whether a probe can stand where it is, and where else it might. Offsets are in grid spacings. */
#pragma once

#include "bake/placement_solids.h"
#include "kernel/job.h"

enum {
    BURIAL_RAYS = 24, /* the scale of the file's back-face count */
    CAGE_RAYS = 12,   /* the edges of a tiny octahedron, which any surface through the probe must cut */
    FOOTING_RAYS = BURIAL_RAYS + CAGE_RAYS,
    MOST_BACKFACES = 6, /* of an enabled probe */
    MOST_MOVES = 12
};

typedef struct footing {
    uint32_t backfaces, open_backfaces; /* of solids; and of all but rooms */
    bool on_surface;                    /* so it would see both sides of a wall */
    uint32_t move_count;
    vec3 moves[MOST_MOVES]; /* the likeliest first; none when it can stay */
} footing;

static inline bool footing_is_sound(const footing *f) { return f->backfaces <= MOST_BACKFACES && !f->on_surface; }

void footing_aim(vec3 origin, float spacing, k_cast rays[FOOTING_RAYS]);
bool footing_judge(solids *known, const k_cast rays[FOOTING_RAYS], const k_cast_hit hits[FOOTING_RAYS], float spacing,
                   footing *result, kiln_error *err);
