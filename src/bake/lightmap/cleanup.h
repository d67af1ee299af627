/* Mending and denoising the samples' light, along the surfaces rather than across the page. */
#pragma once

#include "bake/lightmap/light.h"
#include "bake/lightmap/stitches.h"

/* Gives samples that are still buried or covered the light of a neighbour in the open, so that their darkness does not
 * spread out from under whatever hides them. */
bool mend_hidden(const sample_set *samples, const sample_light *light, kiln_error *err);

/* Cuts the samples' neighbours at walls, and joins them across seams, before it smooths. */
bool denoise_light(const sample_set *samples, const stitch_list *stitches, const sample_light *light, kiln_error *err);
