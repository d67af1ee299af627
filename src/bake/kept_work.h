/* Where finished work waits for its artifact: <out>/.kiln-work, with a folder for each artifact's key. */
#pragma once

#include "bake/jobs.h"

/* Creates nothing. NULL on failure. */
const char *kept_work_folder(const bake_run *run, digest key, arena *memory, kiln_error *err);
/* After a bake: drops the work of its artifacts, and any other that has lain untouched for a week. */
void kept_work_drop(const bake_run *run, const job_list *jobs);
