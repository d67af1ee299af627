#include "export/engines/godot/scene.h"

#include "base/srgb.h"
#include "export/engines/godot/import_settings.h"
#include "export/engines/godot/light_data.h"
#include "export/engines/godot/manifest.h"

enum { BAKE_STATIC = 1, BAKE_DYNAMIC = 2 };
/* Metres from the camera: where the first cascade of a shadow ends, and the limits for the last. */
static const float NEAR_CASCADE = 6, SHORTEST_SHADOW = 100, LONGEST_SHADOW = 1000;

/* The same in any locale, with commas between. */
static const char *numbers(export_writer *w, const float *values, size_t count) {
    const char *list = export_json_text(w, json_floats(values, count));
    return list ? arena_format(w->memory, w->err, "%.*s", (int)strlen(list) - 2, list + 1) : NULL;
}

/* Godot lets the light through beyond the last cascade, so that must span the level. */
static const char *shadow_text(export_writer *w, float extent) {
    float reach = minf(maxf(extent, SHORTEST_SHADOW), LONGEST_SHADOW), step = cbrtf(NEAR_CASCADE / reach);
    const char *text = numbers(w, &reach, 1);
    if (text)
        text = arena_format(w->memory, w->err,
                            "shadow_enabled = true\ndirectional_shadow_fade_start = 1.0\n"
                            "directional_shadow_max_distance = %s\n",
                            text);
    for (int split = 1; text && split <= 3; split++) {
        const char *share = numbers(w, &(float){powf(step, (float)(4 - split))}, 1);
        text =
            share ? arena_format(w->memory, w->err, "%sdirectional_shadow_split_%d = %s\n", text, split, share) : NULL;
    }
    return text;
}

/* A static light skips the meshes that have a lightmap. An energy of 1 is an irradiance of pi. */
static const char *light_text(export_writer *w, const godot_scene *scene, const char *name, const json_t *light) {
    vec3 irradiance = vec3_in(light, "irradiance");
    float peak = v3_largest(irradiance);
    vec3 tint = peak > 0 ? v3_scale(irradiance, 1 / peak) : v3_all(1);
    basis frame = basis_about(vec3_in(light, "toward"));
    vec3 x = frame.tangent, y = frame.bitangent, z = frame.normal;
    const char *rows = numbers(w, (float[]){x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z}, 9);
    const char *color =
        numbers(w, (float[]){srgb_from_linear(tint.x), srgb_from_linear(tint.y), srgb_from_linear(tint.z)}, 3);
    const char *energy = numbers(w, &(float){peak / PI_F}, 1), *shadow = shadow_text(w, scene->extent);
    if (!name || !rows || !color || !energy || !shadow)
        return NULL;
    return arena_format(w->memory, w->err,
                        "\n[node name=\"%s\" type=\"DirectionalLight3D\" parent=\".\"]\n"
                        "transform = Transform3D(%s, 0, 0, 0)\nvisible = %s\nlight_color = Color(%s, 1)\n"
                        "light_energy = %s\nlight_bake_mode = %d\n%s",
                        name, rows, peak > 0 ? "true" : "false", color, energy,
                        scene->sun_is_baked ? BAKE_STATIC : BAKE_DYNAMIC, shadow);
}

static const char *nodes_text(export_writer *w, const godot_scene *scene) {
    static const char DATA[] = "[ext_resource type=\"LightmapGIData\" path=\"" LEVEL_DATA "\" id=\"level\"]\n"
                               "[ext_resource type=\"LightmapGIData\" path=\"" SKY_DATA "\" id=\"sky\"]\n";
    static const char DATA_NODES[] =
        "\n[node name=\"LightmapGI\" type=\"LightmapGI\" parent=\".\"]\nlight_data = ExtResource(\"level\")\n"
        "\n[node name=\"SkyGI\" type=\"LightmapGI\" parent=\".\"]\nlight_data = ExtResource(\"sky\")\n";
    /* The metadata makes the layers a dependency, for games that export only some scenes. */
    static const char MODEL[] = "metadata/layers = ExtResource(\"layers\")\n"
                                "\n[node name=\"" MODEL_NODE "\" parent=\".\" instance=ExtResource(\"model\")]\n";
    const char *files = "";
    if (scene->model)
        files = arena_format(w->memory, w->err,
                             "[ext_resource type=\"PackedScene\" path=\"%s\" id=\"model\"]\n"
                             "[ext_resource type=\"" LAYERS_TYPE "\" path=\"%s\" id=\"layers\"]\n",
                             scene->model, scene->layers);
    if (!files)
        return NULL;
    return arena_format(w->memory, w->err,
                        "[gd_scene format=3]\n\n%s%s\n[node name=\"Kiln\" type=\"Node3D\"]\n"
                        "metadata/kiln_scene = true\n%s%s",
                        files, scene->has_light_data ? DATA : "", scene->model ? MODEL : "",
                        scene->has_light_data ? DATA_NODES : "");
}

bool godot_scene_export(export_writer *w, const godot_scene *scene) {
    size_t lamp_count = json_array_size(scene->lamps), size = 0;
    const char **parts = ARENA_NEW(w->memory, const char *, 2 + lamp_count, w->err);
    if (!parts)
        return false;
    parts[0] = nodes_text(w, scene);
    parts[1] = scene->sun ? light_text(w, scene, "Sun", scene->sun) : "";
    for (size_t i = 0; i < lamp_count; i++)
        parts[2 + i] =
            light_text(w, scene, arena_format(w->memory, w->err, "Lamp%zu", i + 1), json_array_get(scene->lamps, i));
    for (size_t i = 0; i < 2 + lamp_count; i++) {
        if (!parts[i])
            return false;
        size += strlen(parts[i]);
    }
    char *text = arena_alloc(w->memory, size + 1, 1, w->err), *end = text;
    for (size_t i = 0; text && i < 2 + lamp_count; i++)
        end = stpcpy(end, parts[i]);
    return export_add_text(w, SCENE_FILE, text);
}

bool godot_level_export(export_writer *w, const char *model_file) {
    return export_add_text(w, LEVEL_FILE,
                           arena_format(w->memory, w->err,
                                        "[gd_scene format=3]\n\n"
                                        "[ext_resource type=\"PackedScene\" path=\"" SCENE_FILE "\" id=\"light\"]\n"
                                        "[ext_resource type=\"PackedScene\" path=\"%s\" id=\"model\"]\n\n"
                                        "[node name=\"Kiln\" instance=ExtResource(\"light\")]\n\n"
                                        "[node name=\"" MODEL_NODE "\" parent=\".\" instance=ExtResource(\"model\")]\n",
                                        model_file));
}

bool godot_sky_export(export_writer *w, const char *name, const char *panorama) {
    return export_add_text(w, name,
                           arena_format(w->memory, w->err,
                                        "[gd_resource type=\"Sky\" format=3]\n\n"
                                        "[ext_resource type=\"Texture2D\" path=\"%s\" id=\"panorama\"]\n\n"
                                        "[sub_resource type=\"PanoramaSkyMaterial\" id=\"material\"]\n"
                                        "panorama = ExtResource(\"panorama\")\n\n"
                                        "[resource]\nsky_material = SubResource(\"material\")\n",
                                        panorama));
}
