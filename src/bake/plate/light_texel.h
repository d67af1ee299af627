/* Packing one anchor's light. */
#pragma once

#include "texel/rgb9e5.h"

/* Rounding alone could lift the sun above a layer that holds it, and the composite subtracts one from the other.
 * A value no greater than the bound's packs on a grid at least as fine, so it stays no greater. */
static inline uint32_t pack_sun_within(vec3 sun, uint32_t bound) {
    return rgb9e5_pack(v3_min(sun, rgb9e5_unpack(bound)));
}
