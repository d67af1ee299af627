/* The GGX-filtered mips of reflection cubes. */
#pragma once

#include "base/arena.h"

/* Fills every mip of each cube from its first. The cubes are half floats, laid out as in kiln_reflection, and all
 * have the same alpha. The result does not depend on the number of threads. */
bool reflection_mips_fill(uint16_t *const *cubes, uint32_t count, uint32_t resolution, kiln_error *err);
/* The memory that this takes besides the cubes. */
size_t reflection_mips_bytes(uint32_t count, uint32_t resolution);
