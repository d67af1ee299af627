/* All that is settled about a detail atlas before any texel is painted. */
#pragma once

#include "artifact/detail.h"
#include "bake/baker.h"
#include "bake/detail/parts.h"

/* It points into itself, so it is not copied. */
typedef struct detail_plan {
    detail_inputs inputs; /* cropped and placed; when there are none, nothing else is set */
    kiln_detail atlas;
    detail_record record; /* its key, files and PSNR are still to come */
} detail_plan;

/* Names the parts that stay procedural. Its memory is the run's. */
bool detail_make_plan(bake_run *run, detail_plan *plan, kiln_error *err);
/* Adds the parts to the job's inputs, and gives the record their keys. */
bool detail_hash_inputs(bake_job *job, detail_plan *plan, kiln_error *err);
