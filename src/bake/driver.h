/* The one place that decides what is skipped, refused or baked, and says so. */
#pragma once

#include "bake/listing.h"
#include "bake/output.h"

typedef struct driver {
    bake_run run;
    job_list jobs;
    bake_index index; /* as the bake found it */
    output_lock lock;
    bool has_work;       /* some job is to be run */
    double memory_found; /* the most bytes that there proved to be room for */
    bool index_lags;     /* behind the jobs that are current */
    double next_listing; /* by clock_seconds() */
} driver;

/* Plans the jobs that the desc asks for. Close the driver whatever the outcome. */
bool driver_plan(driver *d, const kiln_bake_desc *desc, kiln_error *err);
/* Looks at the output folder, so that no artifact is refused only after hours spent on the others. What it decides
 * holds while the driver has the turn there. */
bool driver_decide(driver *d, kiln_error *err);
bool driver_run(driver *d, kiln_error *err);
void driver_close(driver *d);
