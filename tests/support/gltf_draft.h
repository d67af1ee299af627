/* One small glTF that a test edits by path and then loads. JSON is written with ' for ". */
#pragma once

#include "support/testing.h"

#include "import/model.h"

#include <jansson.h>

typedef struct gltf_draft {
    const char *folder;
    json_t *document;
    uint8_t bytes[1 << 14];
    size_t size;
    model *loaded;
    kiln_error err;
    char warnings[1024];
} gltf_draft;

extern gltf_draft draft;

#define PRIMITIVE "meshes.0.primitives.0"
#define ATTRIBUTES PRIMITIVE ".attributes"

/* Starts again from one node that draws (0, 0, 0), (1, 0, 0), (0, 1, 0) by accessor 0, with indices in accessor 1. */
void draft_triangle(void);
/* `path` is like "nodes.0.name"; what it passes through is made if missing. */
void draft_set(const char *path, const char *format, ...) PRINTF_LIKE(2, 3);
/* Each adds bytes to the buffer, and returns the new view or accessor. `path` may be NULL, or gets that index. */
uint32_t draft_view(const char *path, const void *bytes, size_t size);
uint32_t draft_accessor(const char *path, const void *bytes, size_t size, int type, const char *shape, uint32_t count);
#define DRAFT_FLOATS(path, shape, count, ...)                                                                          \
    draft_accessor(path, (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}), 5126, shape, count)
/* Adds a texture of a 1 x 1 PNG, and sets `path`.index to it. */
void draft_texture(const char *path);

/* The draft as a GLB. */
byte_span draft_glb(void);
/* These load into draft.loaded, which lasts until the next load. NULL on failure. */
model *draft_load_bytes(const char *name, byte_span file);
model *draft_try(void);
/* Fails the test unless the draft loads. */
const model *draft_load(void);
