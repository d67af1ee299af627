/* Godot gets a ready scene at one hour, and scripts that blend the others. */
#include "base/report.h"
#include "export/engines/godot/import_settings.h"
#include "export/engines/godot/light_data.h"
#include "export/engines/godot/lightmap.h"
#include "export/engines/godot/manifest.h"
#include "export/engines/godot/model.h"
#include "export/engines/godot/scene.h"
#include "export/engines/live_light.h"
#include "export/engines/model.h"
#include "export/engines/reflection.h"

extern const char godot_loader[], godot_hours[], godot_lightmap_blend[], godot_probe_blend[], godot_import[];

/* A sky's panorama begins at -Z. */
static bool reflection_at_hour(export_writer *w, const reflection_view *view, void *context) {
    (void)context;
    image_pixels panorama;
    if (!reflection_panorama(w, view, 0.25f, &panorama))
        return false;
    ktx2_image ktx = plain_texture(TEXEL_RGBA16F, panorama.samples, panorama.width, panorama.height, 0);
    return export_add_ktx2(w, "panorama", &ktx);
}

static bool export_reflection(export_writer *w) { return reflection_export(w, reflection_at_hour, NULL); }

static const char *text_in(const json_t *owner, const char *key) {
    return json_string_value(json_object_get(owner, key));
}

static json_t *first_of(const json_t *root, const char *list) { return json_array_get(json_object_get(root, list), 0); }

/* NULL if there are none. */
static const json_t *nearest(const json_t *entries, float hour) {
    size_t best = 0;
    for (size_t i = 1; i < json_array_size(entries); i++)
        if (fabsf(hour_of(json_array_get(entries, i)) - hour) < fabsf(hour_of(json_array_get(entries, best)) - hour))
            best = i;
    return json_array_get(entries, best);
}

/* The exported hour nearest to the middle anchor, where the viewer starts. */
static float shown_hour(const baked_list *of, const json_t *root) {
#define NEAR_MIDDLE(kind, member, list)                                                                                \
    nearest(json_object_get(first_of(root, list), "hours"),                                                            \
            of[kind].items->member->anchors[of[kind].items->member->anchor_count / 2])
    return hour_of(of[BAKED_LIGHTMAP].count ? NEAR_MIDDLE(BAKED_LIGHTMAP, lightmap, "lightmaps")
                   : of[BAKED_PROBES].count ? NEAR_MIDDLE(BAKED_PROBES, probes, "volumes")
                                            : NEAR_MIDDLE(BAKED_REFLECTION, reflection, "reflections"));
#undef NEAR_MIDDLE
}

/* Those of the volume that has the most, or without any those of the lightmap. */
static bool choose_probe_hours(export_writer *w, const json_t *root) {
    const json_t *volumes = json_object_get(root, "volumes"), *most = NULL;
    for (size_t i = 0; i < json_array_size(volumes); i++) {
        const json_t *hours = json_object_get(json_array_get(volumes, i), "hours");
        most = json_array_size(hours) > json_array_size(most) ? hours : most;
    }
    return hours_in(w, most ? most : json_object_get(first_of(root, "lightmaps"), "hours"), &w->hours);
}

/* The manifest's entry that has the model, or NULL. */
static const json_t *model_entry(const json_t *root) {
    const json_t *lightmap = first_of(root, "lightmaps");
    return lightmap ? lightmap : json_object_get(root, "level");
}

static bounds model_bounds(const json_t *entry) {
    vec3 center = vec3_in(entry, "center"), size = vec3_in(entry, "size");
    return entry ? (bounds){v3_madd(center, size, -0.5f), v3_madd(center, size, 0.5f)} : bounds_none();
}

/* The model stays out of SCENE_FILE, since a project may already have its own beside that. */
static bool add_level(export_writer *w, json_t *root) {
    kiln_error fault;
    char text[sizeof fault];
    const world *scene = bake_folder_world(w->bake, &fault);
    if (!scene && (fault.status == KILN_OUT_OF_MEMORY || fault.status == KILN_CANCELLED))
        return fail(w->err, fault.status, "%s", fault.message);
    if (!scene) {
        report(w->callbacks, KILN_MESSAGE_NOTE, "the export has no model, and so no " LEVEL_FILE ": %s",
               kiln_error_text(&fault, text, sizeof text));
        return true;
    }
    if (!export_set(w, "level", json_object()))
        return false;
    w->entry = json_object_get(root, "level");
    w->stem = "level";
    w->start = LEVEL_FILE;
    bool ok = model_export_world(w, scene) && godot_level_export(w, text_in(w->entry, "scene"));
    w->entry = root;
    return ok;
}

static bool add_light(export_writer *w, json_t *root, const json_t *lightmap, godot_scene *scene) {
    godot_probes probes;
    if (!godot_probes_start(w, model_bounds(model_entry(root)), json_object_get(root, "sky"), &probes) ||
        !choose_probe_hours(w, root) || !light_data_export(w, &probes, lightmap, scene->layers) ||
        !export_set(w, "probes", json_pack("{sb}", "wraps", hours_wrap(w->hours))))
        return false;
    scene->extent = v3_length(bounds_size(probes.bounds));
    w->entry = json_object_get(root, "probes");
    w->stem = "probes";
    return godot_probes_export(w, &probes);
}

static bool add_skies(export_writer *w, const json_t *reflections) {
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(reflections); i++) {
        w->entry = json_array_get(reflections, i);
        const char *name = arena_format(w->memory, w->err, "%s-sky.tres", text_in(w->entry, "name"));
        ok = name && export_set(w, "sky", json_string(name)) &&
             godot_sky_export(w, name, text_in(nearest(json_object_get(w->entry, "hours"), w->hour), "panorama"));
    }
    return ok;
}

static bool add_scripts(export_writer *w) {
    return export_add_text(w, "kiln.gd", godot_loader) && export_add_text(w, "kiln_hours.gd", godot_hours) &&
           export_add_text(w, "kiln_lightmap.gd", godot_lightmap_blend) &&
           export_add_text(w, "kiln_probes.gd", godot_probe_blend);
}

static bool add_scene(export_writer *w, json_t *root) {
    const json_t *lightmap = first_of(root, "lightmaps");
    w->entry = root;
    w->page = NO_PAGE;
    w->hour = shown_hour(w->bake->of, root);
    if (!lightmap && first_of(root, "volumes") && !add_level(w, root))
        return false;
    const char *model_file = text_in(model_entry(root), "scene");
    godot_scene scene = {.model = text_in(lightmap, "scene"),
                         .layers = text_in(nearest(json_object_get(lightmap, "hours"), w->hour), "layers"),
                         .has_light_data = lightmap || first_of(root, "volumes"),
                         .sun_is_baked = json_is_true(json_object_get(lightmap, "direct_sun")),
                         .sun = nearest(json_object_get(root, "suns"), w->hour),
                         .lamps = json_object_get(root, "lamps")};
    return export_set(w, "scene_hour", json_f32(w->hour)) &&
           (!scene.has_light_data || add_light(w, root, lightmap, &scene)) &&
           add_skies(w, json_object_get(root, "reflections")) && godot_scene_export(w, &scene) && add_scripts(w) &&
           (!model_file || (export_add_text(w, IMPORT_SCRIPT, godot_import) && import_as_scene(w, model_file)));
}

const export_target godot_target = {"godot",
                                    {[BAKED_PROBES] = godot_volume_export,
                                     [BAKED_REFLECTION] = export_reflection,
                                     [BAKED_LIGHTMAP] = godot_lightmap_export},
                                    .model = {.blends_glass = true, .adapt = godot_adapt_model},
                                    .start = SCENE_FILE,
                                    .finish = add_scene};
