/* Whether a probe can stand where it is, and where else it might. Offsets are in grid spacings. */
#pragma once

#include "bake/probes/solids.h"
#include "kernel/job.h"

enum {
    BURIAL_RAYS = 24, /* the scale of the file's back-face count */
    CAGE_RAYS = 12,   /* the edges of a tiny octahedron, which any surface through the probe must cut */
    VALIDITY_RAYS = BURIAL_RAYS + CAGE_RAYS,
    MOST_BACKFACES = 6, /* of an enabled probe */
    MOST_MOVES = 12
};

typedef struct validity {
    uint32_t backfaces, open_backfaces; /* of solids; and of all but rooms */
    bool on_surface;                    /* so it would see both sides of a wall */
    uint32_t move_count;
    vec3 moves[MOST_MOVES]; /* the likeliest first; none when it can stay */
} validity;

static inline bool validity_holds(const validity *f) { return f->backfaces <= MOST_BACKFACES && !f->on_surface; }

void validity_aim(vec3 origin, float spacing, k_cast rays[VALIDITY_RAYS]);
bool validity_judge(solids *known, const k_cast rays[VALIDITY_RAYS], const k_cast_hit hits[VALIDITY_RAYS],
                    float spacing, validity *result, kiln_error *err);
