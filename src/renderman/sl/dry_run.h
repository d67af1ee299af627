/* Finding the bake3d() calls that a shader could make, from its parameters alone. */
#pragma once

#include "renderman/sl/native.h"

/* Follows every branch that some point could take, and a loop of unknown length once. Reads no file and casts no ray.
 * The globals and parameters that are varying count as unknown, as do the arguments that `on_bake` finds varying. */
void sl_dry_run(sl_machine *machine, const sl_instance *instance, const sl_frame *frame,
                void (*on_bake)(const sl_call *call));
