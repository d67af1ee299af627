/* Whether an export may go into a folder without costing anyone a file. */
#pragma once

#include "base/error.h"

/* With `force`, edits to an earlier export's files do not stand in the way. */
bool destination_check(const char *folder, bool force, kiln_error *err);
