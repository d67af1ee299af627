#include "export/engines/bevy_model.h"

/* Bevy reads a texture as linear if any material has it for data, so colours get copies of their own. */
static bool part_colors_from_data(json_t *document) {
    static const char *const KEYS[] = {"normalTexture", "occlusionTexture", "metallicRoughnessTexture",
                                       "baseColorTexture", "emissiveTexture"};
    enum { FIRST_COLOR = 3 };
    json_t *materials = json_object_get(document, "materials"), *textures = json_object_get(document, "textures");
    json_t *for_colors = json_array(); /* by texture: null, true if it holds data, or else its copy's index */
    bool ok = for_colors != NULL;
    for (size_t i = 0; ok && i < json_array_size(textures); i++)
        ok = json_array_append_new(for_colors, json_null()) == 0;
    for (size_t k = 0; k < COUNT_OF(KEYS); k++)
        for (size_t i = 0; ok && i < json_array_size(materials); i++) {
            json_t *material = json_array_get(materials, i), *use = json_object_get(material, KEYS[k]);
            use = use ? use : json_object_get(json_object_get(material, "pbrMetallicRoughness"), KEYS[k]);
            size_t index = (size_t)json_integer_value(json_object_get(use, "index"));
            if (use && k < FIRST_COLOR)
                ok = json_array_set_new(for_colors, index, json_true()) == 0;
            else if (use && json_is_true(json_array_get(for_colors, index)))
                ok = json_array_set_new(for_colors, index, json_integer((json_int_t)json_array_size(textures))) == 0 &&
                     json_array_append(textures, json_array_get(textures, index)) == 0;
            if (ok && use && json_is_integer(json_array_get(for_colors, index)))
                ok = json_object_set(use, "index", json_array_get(for_colors, index)) == 0;
        }
    json_decref(for_colors);
    return ok;
}

bool bevy_adapt_model(export_writer *w, json_t *document) {
    json_t *nodes = json_object_get(document, "nodes"), *scenes = json_object_get(document, "scenes");
    /* Bevy would draw the game through the first camera too. */
    json_object_del(document, "cameras");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        json_object_del(json_array_get(nodes, i), "camera");
    /* It asks only for scene 0, and refuses a file if any scene has no nodes. */
    while (json_array_size(scenes) > 1)
        json_array_remove(scenes, json_array_size(scenes) - 1);
    return part_colors_from_data(document) || fail(w->err, KILN_OUT_OF_MEMORY, "out of memory for the model");
}
