/* Where a bake goes, and taking turns there. */
#pragma once

#include "bake/run.h"

/* <root>/tmp, and the output folder that the desc gives or implies. Both are resolved, and NULL on failure. */
const char *output_tmp(const kiln_bake_desc *desc, arena *memory, kiln_error *err);
const char *output_folder(const kiln_bake_desc *desc, arena *memory, kiln_error *err);
/* Sets the run's output and work folders. Creates nothing. */
bool output_choose(bake_run *run, kiln_error *err);

typedef struct output_lock {
    const char *path; /* NULL when nothing is held */
    int descriptor;
} output_lock;

/* Waits until no other bake works in the output folder. */
bool output_take_turn(bake_run *run, output_lock *lock, kiln_error *err);
void output_end_turn(const output_lock *lock);

/* Where the command must be run to write `out`. NULL when the working folder will do, or none will. */
const char *output_working_folder(arena *memory, const char *out);
