#include "scene/live_light.h"

#include "artifact/manifest.h"
#include "scene/part_source.h"

static bool is_mapped(const k_material *surface, enum k_slot slot) { return surface->textures[slot].texture != K_NONE; }

float material_coverage(const k_material *surface, float painted_alpha) {
    float alpha = surface->alpha * painted_alpha;
    return surface->alpha_mode == K_ALPHA_BLEND
               ? alpha
               : (float)(surface->alpha_mode != K_ALPHA_MASK || alpha >= surface->alpha_cutoff);
}

bool material_casts_shadow(const k_material *surface, float painted_alpha) {
    float dielectric = is_mapped(surface, K_SLOT_METAL_ROUGH) ? 1 : 1 - surface->metalness;
    float through_glass = surface->transmission * dielectric * luminance(surface->base);
    return material_coverage(surface, painted_alpha) * (1 - through_glass) > 0.5f;
}

static json_t *lamps_json(const world *w) {
    json_t *lamps = json_array();
    for (const k_lamp *lamp = w->lamps; lamp < w->lamps + w->lamp_count; lamp++)
        if (lamp->kind == K_LAMP_DIRECTIONAL)
            lamps = json_appended(lamps, json_pack("{so so}", "toward", json_vec3(v3_sub(v3_all(0), lamp->direction)),
                                                   "irradiance", json_vec3(lamp->intensity)));
    return lamps;
}

static json_t *shadows_json(const world *w) {
    json_t *shadows = json_object();
    for (const world_part *part = w->parts; part < w->parts + w->part_count; part++) {
        const k_material *baked = &w->materials[part->material];
        uint32_t number = part->source && !baked->emitter_group ? primitive_of(part)->material : K_NONE;
        const model_material *own = number == K_NONE ? NULL : &part->source->materials[number];
        if (own && material_casts_shadow(baked, 1) != material_casts_shadow(&own->surface, 1))
            shadows = json_extended(shadows, own->name, json_boolean(material_casts_shadow(baked, 1)));
    }
    return shadows;
}

static json_t *names_json(text_list names) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < names.count; i++)
        list = json_appended(list, json_string(names.items[i]));
    return list;
}

json_t *live_light_json(const world *w, const recipe *r) {
    return json_pack("{so so so so}", "lamps", lamps_json(w), "shadows", shadows_json(w), "left_out_nodes",
                     names_json(r->shadow_only_nodes), "left_out_materials", names_json(r->shadow_only_materials));
}
