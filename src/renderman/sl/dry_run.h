/* Finding the files that a shader could read or bake into, from its parameters alone. */
#pragma once

#include "renderman/sl/native.h"

/* Follows every branch that some point could take, and a loop of unknown length once. Reads no file and casts no ray.
 * The globals and parameters that are varying count as unknown, as do the arguments that `on_file` finds varying. */
void sl_dry_run(sl_machine *machine, const sl_instance *instance, const sl_frame *frame,
                void (*on_file)(const sl_call *call));
