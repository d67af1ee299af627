/* Bakes the folder tests/support/every_kind. */
#pragma once

#include "base/hash.h"

#include <kiln/bake.h>

/* Its recipe, on one thread of the CPU, into <a new folder>/tmp/out. */
kiln_bake_desc every_kind_desc(void);
/* The detail atlas too. */
bool every_kind_bake(kiln_bake_desc desc, kiln_error *err);
/* Fails the test unless all seven artifacts under `out` verify. Returns a hash of their manifests. */
digest every_kind_check(const char *out);
