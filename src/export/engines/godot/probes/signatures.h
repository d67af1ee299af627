/* A few numbers for each probe, which tell whether two differ at any hour or under any switchable light. */
#pragma once

#include "export/engines/volume.h"

/* The slope of all the light together and its colour; then the brightness of groups of anchors, and of lights. */
enum { SLOPE_LANES = 3, FIRST_GROUP_LANE = 6, MOST_ANCHOR_LANES = 6, MOST_LIGHT_LANES = 12 };
enum { MOST_LANES = FIRST_GROUP_LANE + MOST_ANCHOR_LANES + MOST_LIGHT_LANES };

/* In each lane, the typical probe has 1. */
typedef struct signatures {
    uint32_t lane_count;
    float *lanes; /* [probe * lane_count + lane] */
} signatures;

/* An adaptive volume's probes are counted through all its cells. */
bool signatures_of(const kiln_probes *volume, arena *memory, signatures *s, kiln_error *err);

static inline const float *signature(const signatures *s, uint32_t probe) {
    return s->lanes + (size_t)probe * s->lane_count;
}

#define BLACK_LEVEL 0.004f /* less light than this is as good as none */

/* More than a place that should have `own` may get, in any lane but the slope's. */
static inline bool is_leak(float given, float own) { return given > SAME_ROOM_RATIO * own + BLACK_LEVEL; }

/* The worst lane's, relative to the mean of the two. */
float signature_error(const signatures *s, const float *given, const float *own);
/* Whether one would pass for the other. */
bool signatures_match(const signatures *s, uint32_t probe, uint32_t other);
/* Whether either would be a leak in the other's place. */
bool signatures_clash(const signatures *s, uint32_t probe, uint32_t other);
