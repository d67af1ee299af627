/* The text of kiln.tscn, and of a reflection's Sky. Their paths are relative, so the folder may lie anywhere. */
#pragma once

#include "export/engines/writer.h"

#define SCENE_FILE "kiln.tscn"

typedef struct godot_scene {
    const char *model, *layers; /* the files of a lightmap, or NULL */
    bool has_light_data;
    bool sun_is_baked; /* into the lightmap, with the lamps */
    float extent;      /* metres across the level */
    const json_t *sun; /* as in the manifest, or NULL */
    const json_t *lamps;
} godot_scene;

bool godot_scene_export(export_writer *w, const godot_scene *scene);
bool godot_sky_export(export_writer *w, const char *name, const char *panorama);

/* Three numbers of a manifest. */
static inline vec3 vec3_in(const json_t *owner, const char *key) {
    const json_t *list = json_object_get(owner, key);
    return v3((float)json_number_value(json_array_get(list, 0)), (float)json_number_value(json_array_get(list, 1)),
              (float)json_number_value(json_array_get(list, 2)));
}
