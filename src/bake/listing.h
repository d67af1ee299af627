/* Keeping a bake folder's index true to its recipe. */
#pragma once

#include "bake/jobs.h"

/* Reads the output's index, and refuses a folder that is another scene's. Close the index whatever the outcome. */
bool listing_open(bake_run *run, const job_list *jobs, bake_index *index, kiln_error *err);
/* Lists, in an index of schema 1, the artifacts that lie in the run's output. What they were made from is unknown. */
bool listing_adopt(const bake_run *run, bake_index *index, kiln_error *err);

/* Whether anything will be left over once the chosen jobs are done. */
bool listing_has_left_over(bake_run *run, const job_list *jobs, const bake_index *old, bool *found, kiln_error *err);
/* Writes the index that follows `old`, with the jobs that are current so far. */
bool listing_write(bake_run *run, const job_list *jobs, const bake_index *old, kiln_error *err);
/* After a whole bake, and listing_write(): names what is left over, or removes it. */
bool listing_finish(bake_run *run, const job_list *jobs, const bake_index *old, bool removes, kiln_error *err);
