/* Turning a plate's blocks, as they arrive in order, into its files. Only a band of rows and the depths are held. */
#pragma once

#include "artifact/store.h"
#include "bake/plate/sampler.h"
#include "image/denoise.h"

typedef struct plate_writer plate_writer;

/* About the memory that a writer holds, without the denoiser's own. */
size_t plate_writer_bytes(const plate_plan *plan);
/* `cleaner` is NULL unless the plate is denoised. Borrows its arguments. NULL on failure. */
plate_writer *plate_writer_open(const plate_plan *plan, const store_target *target, denoiser *cleaner, arena *memory,
                                kiln_error *err);
bool plate_writer_add(plate_writer *w, uint32_t block_count, const plate_tally *tally, const uint32_t *words,
                      kiln_error *err);
/* After the last block: writes the depths and the manifest, and swaps the plate in. */
bool plate_writer_commit(plate_writer *w, kiln_error *err);
/* Leaves the folder as it was, unless the plate was committed. `w` may be NULL. */
void plate_writer_close(plate_writer *w);
