/* Which blocks of the space around a probe its distance map leaves wholly in view, so that sampling can skip the map.
 */
#pragma once

#include <kiln/read/probes.h>

#define OPEN_BLOCK_MARGIN 0.05f /* spacings by which each block is widened */

/* A disabled probe weighs nothing anyway, and gets all of them. */
void mark_open_blocks(kiln_probe *probes, uint32_t count, const kiln_distance_map *maps);
