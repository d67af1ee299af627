/* Measuring a probe's surroundings: its distance map and depth moments, from one set of rays. */
#pragma once

#include "artifact/distance_map.h"
#include "artifact/probes.h"
#include "kernel/job.h"

/* The map's samples, with those on the cube's edges counted once. */
enum { DEPTH_RAYS = 6 * MAP_CELLS * MAP_CELLS + 2 };

typedef struct depth_pattern {
    vec3 directions[DEPTH_RAYS];
    uint16_t ray_of_sample[6][MAP_SIDE][MAP_SIDE];
    uint16_t neighbours[DEPTH_RAYS][4]; /* a corner of the cube has three, and itself */
    float moment_weights[MAP_SIDE][MAP_SIDE];
} depth_pattern;

void depth_pattern_make(depth_pattern *pattern);
void depth_aim(const depth_pattern *pattern, vec3 origin, float spacing, k_cast rays[DEPTH_RAYS]);
/* Fills the site's moments and map. */
void depth_record(const depth_pattern *pattern, const k_cast_hit hits[DEPTH_RAYS], float spacing, probe_site *site);
