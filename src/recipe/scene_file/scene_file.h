/* A scene file, read, checked and resolved: its includes merged, its prefabs placed, and each object's pose known. */
#pragma once

#include "recipe/scene_file/document.h"

typedef struct scene_file_object {
    const char *name;
    const object_entry *table;
    const mesh_entry *mesh;       /* NULL for a placement */
    const content_entry *content; /* or NULL */
    uint32_t pick;
    bool hidden, dynamic;
    transform world; /* at time 0 */
    uint32_t clip_count;
    clip_plane clip[MOST_CLIP_PLANES]; /* its own and its movers' */
} scene_file_object;

typedef struct scene_file {
    const char *path;
    const char *assets; /* the folder that no file leaves */
    scene_file_settings settings;
    catalog entries;
    scene_file_object *objects; /* one per entry of ENTRY_OBJECT */
    material_library materials; /* all of its libraries as one */
    uint32_t material_id_count;
    const library_material **materials_by_id;
} scene_file;

/* Reads no mesh, image, font or sky. The scene file lives in `memory`, which `path` must outlive. NULL on failure. */
const scene_file *scene_file_load(arena *memory, const char *path, location named_at, const char *assets,
                                  const kiln_callbacks *callbacks, kiln_error *err);

/* By id or name. A reference that scene_file_load() has seen always resolves. NULL for none, or for a NULL reference.
 */
const library_material *scene_file_material(const scene_file *s, const char *reference);
/* Where a text entry's block lies, in metres. */
transform scene_file_text_pose(const scene_file *s, const scene_file_entry *text);
