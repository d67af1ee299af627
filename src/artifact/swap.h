/* Replacing an artifact's folder at one stroke, while keeping what else it holds.
 *
 * Beside the folder <name> lie, for as long as a writer works or after one was killed:
 *   .<name>.lock   held by the one writer
 *   .<name>.draft  unfinished or spent files, which may always be deleted
 *   .<name>.swap   a whole artifact just before or after the exchange; it may hold things that belong in <name>
 *   .<name>.aside  the old folder, between the two renames of a file system that cannot exchange */
#pragma once

#include "artifact/kinds.h"

typedef struct folder_swap {
    arena memory;
    const artifact_kind *kind;
    const char *folder, *parent, *lock_path, *draft, *swap, *aside;
    int lock, held[2];
} folder_swap;

/* Puts right what a killed writer left, unless a living one is at work. */
bool swap_tidy(const artifact_kind *kind, const char *folder, kiln_error *err);

/* Waits for the lock, tidies, and makes an empty `draft`. Call swap_end() whether or not this succeeds. */
bool swap_begin(folder_swap *s, const artifact_kind *kind, const char *folder, kiln_error *err);
/* The draft, whose files are synced, becomes the folder. */
bool swap_commit(folder_swap *s, kiln_error *err);
void swap_end(folder_swap *s);
