/* The shell commands that bake artifacts again, with the options that they were baked with. */
#pragma once

#include "artifact/index.h"

#include <kiln/bake.h>

/* One command mends all that were baked alike, so the first will do; a detail atlas has a command of its own. */
typedef struct mending {
    const index_entry *first, *detail;
} mending;

void mending_add(mending *list, const index_entry *entry);
/* `desc` gives the scene and assets. Never NULL. */
const char *mending_commands(arena *memory, const mending *list, const index_location *at, const kiln_bake_desc *desc);

bool is_baked_alike(const index_entry *a, const index_entry *b);
