/* A scene or a prefab, with the files that it includes merged in. */
#pragma once

#include "recipe/library.h"
#include "recipe/scene_file/camera_table.h"
#include "recipe/scene_file/catalog.h"
#include "recipe/scene_file/setting_tables.h"

enum { DEEPEST_NESTING = 64, MOST_SCENE_FILE_ENTRIES = 1 << 20, MOST_SCENE_FILE_FILES = 4096 };

typedef struct scene_file_settings {
    const toml_value *fallback; /* a material's name or id, or NULL */
    scene_file_sun sun;
    scene_file_sky sky;
    scene_file_camera camera;
    scene_file_trace trace;
} scene_file_settings;

typedef struct document {
    const char *path, *real_path;
    catalog entries;
    scene_file_settings settings; /* a prefab has none of its own */
} document;

/* What the documents of one scene share. Set the first five members, and leave the rest zero. */
typedef struct document_reader {
    arena *memory;
    const char *root, *assets;
    const kiln_callbacks *callbacks;
    kiln_error *err;
    size_t spent; /* of MOST_SCENE_FILE_ENTRIES */
    uint32_t file_count, prefab_count, library_count;
    const document **prefabs;
    const material_library **libraries;
    const char **library_paths; /* resolved */
} document_reader;

/* Both return NULL on failure. A prefab is read once, however often it is asked for. */
const document *document_read_scene(document_reader *reader, const char *path, location named_at);
const document *document_read_prefab(document_reader *reader, const char *path, location named_at);

/* Counts entries against the scene's limit, which prefabs inside prefabs could otherwise pass many times over. */
bool document_spend(document_reader *reader, size_t entries, location where);
