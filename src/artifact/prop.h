/* Props on disk: their layout's rule, and the writer. The reader is kiln_prop_open(). */
#pragma once

#include "artifact/store.h"
#include "base/vec3_array.h"

#include <kiln/read/props.h>

enum { LEAST_PROP_FRAMES = 2, MOST_PROP_FRAMES = 32, LEAST_PROP_ATLAS = 16, MOST_PROP_ATLAS = 8192 };
/* In radii from the centre; a frame's half angle has the inverse as its tangent. */
#define PROP_EYE_DISTANCE 3.0f

/* A frame's right, down and forward. */
static inline basis prop_frame_axes(kiln_prop_camera camera) {
    return (basis){v3_from(camera.right), v3_neg(v3_from(camera.up)), v3_neg(v3_from(camera.toward_eye))};
}

/* Refuses, with an error that has no place yet, an atlas that does not divide into large enough frames. */
bool prop_atlas_check(uint32_t frames_per_side, uint32_t atlas_size, kiln_error *err);
uint64_t prop_file_bytes(uint32_t atlas_size, uint32_t anchor_count);

typedef struct prop_writer prop_writer;

/* The target's kind is &prop_kind. Borrows the target, and the prop's fields but for its texels, until the writer
 * ends. NULL on failure. */
prop_writer *prop_writer_begin(const store_target *target, const kiln_prop *prop, kiln_error *err);
/* Adds the next `count` texels to file 0, the geometry, or to file 1 + i, the radiance of anchor i. Different threads
 * may add to different files. */
bool prop_writer_add(prop_writer *writer, uint32_t file, const void *texels, size_t count, kiln_error *err);
/* Ends the writer, whatever the outcome. */
bool prop_writer_commit(prop_writer *writer, kiln_error *err);
/* Ends the writer, which may be NULL, and leaves the folder as it was. */
void prop_writer_abandon(prop_writer *writer);
