/* A scene file, read, checked and resolved: its includes merged, its prefabs placed, and each object's pose known. */
#pragma once

#include "recipe/stage/document.h"

typedef struct stage_object {
    const char *name;
    const object_entry *table;
    const mesh_entry *mesh;       /* NULL for a placement */
    const content_entry *content; /* or NULL */
    uint32_t pick;
    bool hidden, dynamic;
    transform world; /* at time 0 */
    uint32_t clip_count;
    clip_plane clip[MOST_CLIP_PLANES]; /* its own and its movers' */
} stage_object;

typedef struct stage {
    const char *path;
    const char *assets; /* the folder that no file leaves */
    stage_settings settings;
    catalog entries;
    stage_object *objects;      /* one per entry of ENTRY_OBJECT */
    material_library materials; /* all of its libraries as one */
    uint32_t material_id_count;
    const library_material **materials_by_id;
} stage;

/* Reads no mesh, image, font or sky. The stage lives in `memory`, which `path` must outlive. NULL on failure. */
const stage *stage_load(arena *memory, const char *path, location named_at, const char *assets,
                        const kiln_callbacks *callbacks, kiln_error *err);

/* By id or name. A reference that stage_load() has seen always resolves. NULL for none, or for a NULL reference. */
const library_material *stage_material(const stage *s, const char *reference);
/* Where a text entry's block lies, in metres. */
transform stage_text_pose(const stage *s, const stage_entry *text);
