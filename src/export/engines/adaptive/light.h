/* An adaptive volume's light, one anchor or one switchable light at a time. */
#pragma once

#include "export/engines/volume.h"
#include "runtime/tree_sampler.h"

/* The layers of a volume are its anchors, and then its lights. */
static inline uint32_t layer_count_of(const kiln_probes *volume) { return volume->anchor_count + volume->light_count; }

/* NULL where a light does not reach the probe. */
const kiln_packed_probe *probe_layer(const kiln_probes *volume, const kiln_probe_cell *cell, uint32_t probe,
                                     uint32_t layer);
irradiance_terms layer_at(const kiln_probes *volume, const tree_place *place, uint32_t layer);
/* The luminance of its mean alone, which is quicker. */
float layer_brightness_at(const kiln_probes *volume, const tree_place *place, uint32_t layer);

/* A probe at an hour. Without `levels` it has no switchable light. */
irradiance_terms probe_at_hour(const kiln_probes *volume, const kiln_probe_cell *cell, uint32_t probe, float hour,
                               const kiln_levels *levels);

static inline vec3 rgb_of(lanes4 light) { return v3(light[0], light[1], light[2]); }
/* As in kiln_probe_harmonics. */
void harmonics_of(const irradiance_terms *light, vec3 harmonics[HARMONICS]);
