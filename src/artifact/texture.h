/* A baked texture's files: for each layer, half floats in KTX2 and the same picture as a PNG. */
#pragma once

#include "artifact/store.h"

#include <kiln/read/texture.h>

enum { LARGEST_TEXTURE_SIDE = 8192, MOST_TEXTURE_PADDING = 256 };

typedef struct texture_writer {
    store_draft *draft;
    json_t *layers;
} texture_writer;

/* End it with texture_commit() or texture_abandon(). `description` gives all but the layers. */
bool texture_begin(texture_writer *writer, const store_target *target, kiln_error *err);
bool texture_add_layer(texture_writer *writer, const kiln_texture *description, const uint16_t *halves, byte_span png,
                       kiln_error *err);
bool texture_commit(texture_writer *writer, const store_target *target, const kiln_texture *description,
                    kiln_error *err);
/* Does nothing to a zeroed or ended writer. */
void texture_abandon(texture_writer *writer);
