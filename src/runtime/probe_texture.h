/* Probe volumes as shaders/probes.glsl reads them. */
#pragma once

#include "base/arena.h"

#include <kiln/read/upload.h>

/* Any number of volumes with the same anchors: the local ones, and then the main one. */
bool probe_texture_pack(const kiln_probes *const *volumes, uint32_t count, arena *memory, kiln_probe_texture *texture,
                        kiln_error *err);
