/* Measuring a probe's surroundings: its distance map and depth moments, from one set of rays. */
#pragma once

#include "artifact/distance_map.h"
#include "artifact/probes.h"
#include "kernel/job.h"

/* The map's samples, with those on the cube's edges counted once. */
enum { SURVEY_RAYS = 6 * MAP_CELLS * MAP_CELLS + 2 };

typedef struct survey_pattern {
    vec3 directions[SURVEY_RAYS];
    uint16_t ray_of_sample[6][MAP_SIDE][MAP_SIDE];
    uint16_t neighbours[SURVEY_RAYS][4]; /* a corner of the cube has three, and itself */
    float moment_weights[MAP_SIDE][MAP_SIDE];
} survey_pattern;

void survey_pattern_make(survey_pattern *pattern);
void survey_aim(const survey_pattern *pattern, vec3 origin, float spacing, k_cast rays[SURVEY_RAYS]);
/* Fills the site's moments and map. */
void survey_record(const survey_pattern *pattern, const k_cast_hit hits[SURVEY_RAYS], float spacing, probe_site *site);
