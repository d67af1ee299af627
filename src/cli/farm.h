/* `kiln bake --farm`. */
#pragma once

#include "cli/command.h"

#include <kiln/bake.h>

enum { MOST_SHARDS = 1000000 };

/* Queues the bake that `given` and `desc` describe, in place of running it. Returns the exit status. */
int bake_on_farm(const arguments *given, const kiln_bake_desc *desc);
