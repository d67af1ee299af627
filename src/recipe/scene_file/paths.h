/* How a scene file names other files. */
#pragma once

#include "recipe/schema.h"

/* The owner that the schemas of a scene file are read with. */
typedef struct scene_file_paths {
    uint32_t format;
    const char *base;  /* what the file's paths are relative to */
    const char *fence; /* what they may not leave */
    bool is_fenced_in; /* the project's root lies outside the fence */
} scene_file_paths;

/* A scene's root: the nearest folder at or above it that holds project.toml, else its own. NULL on failure. */
const char *scene_file_root_of(arena *memory, const char *scene_path, kiln_error *err);

/* Ready to open; the file need not exist. NULL on failure. */
const char *scene_file_path(arena *memory, const scene_file_paths *paths, const char *name, location where,
                            kiln_error *err);
/* The same as a check for a row of FIELD_TEXT. */
schema_check check_scene_file_path;
