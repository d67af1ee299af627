#include "export/engines/godot/model.h"

#include "export/engines/godot/bounds.h"
#include "export/engines/godot/node_paths.h"
#include "import/model.h"

static godot_bounds group_bounds(const model_group *group) {
    godot_bounds box = bounds_none();
    for (const model_primitive *part = group->primitives; part < group->primitives + group->primitive_count; part++)
        for (const vec3 *p = part->geometry.positions; p < part->geometry.positions + part->geometry.vertex_count; p++)
            box = bounds_joined(box, (godot_bounds){*p, *p});
    return box;
}

static godot_bounds placed_bounds(godot_bounds box, const transform *place) {
    godot_bounds placed = bounds_none();
    for (uint32_t i = 0; i < 8 && box.low.x <= box.high.x; i++) {
        vec3 corner =
            v3(i & 1 ? box.high.x : box.low.x, i & 2 ? box.high.y : box.low.y, i & 4 ? box.high.z : box.low.z);
        corner = dvec3_relative(transform_point(place, corner), (dvec3){0});
        placed = bounds_joined(placed, (godot_bounds){corner, corner});
    }
    return placed;
}

static bool set_bounds(export_writer *w) {
    const model *m = w->model;
    godot_bounds *groups = ARENA_NEW(w->memory, godot_bounds, m->group_count, w->err), all = bounds_none();
    if (!groups)
        return false;
    for (uint32_t i = 0; i < m->group_count; i++)
        groups[i] = group_bounds(&m->groups[i]);
    for (const model_node *node = m->nodes; node < m->nodes + m->node_count; node++)
        for (uint32_t i = 0; node->group != K_NONE && i < MAX(node->instance_count, 1); i++) {
            transform place =
                node->instance_count ? transform_multiply(&node->world, &node->instances[i]) : node->world;
            all = bounds_joined(all, placed_bounds(groups[node->group], &place));
        }
    if (all.low.x > all.high.x)
        all = (godot_bounds){0};
    return export_set_box(w, v3_mix(all.low, all.high, 0.5f), bounds_size(all));
}

static double number_or(const json_t *owner, const char *key, double otherwise) {
    return json_is_number(json_object_get(owner, key)) ? json_number_value(json_object_get(owner, key)) : otherwise;
}

/* Godot's reflectance head-on is 0.16 times the square of its "specular". */
static double godot_specular(const json_t *material) {
    const json_t *extensions = json_object_get(material, "extensions");
    double ior = number_or(json_object_get(extensions, "KHR_materials_ior"), "ior", 1.5);
    double weight = number_or(json_object_get(extensions, "KHR_materials_specular"), "specularFactor", 1);
    return fmin(2.5 * fabs((ior - 1) / (ior + 1)) * sqrt(fmax(weight, 0)), 1);
}

static bool is_on_uv2(const json_t *material, const char *slot) {
    return number_or(json_object_get(material, slot), "texCoord", 0) == 1;
}

/* Godot's importer overlooks these, but hands over the extras. */
static bool adapt_material(export_writer *w, json_t *material) {
    json_t *extras = json_pack("{sf sb sb}", "kiln_specular", godot_specular(material), "kiln_emission_on_uv2",
                               is_on_uv2(material, "emissiveTexture"), "kiln_occlusion_on_uv2",
                               is_on_uv2(material, "occlusionTexture"));
    json_t *own = json_object_get(material, "extras");
    bool ok = (json_is_object(own) ? json_object_update_new(own, extras)
                                   : json_object_set_new(material, "extras", extras)) == 0;
    return ok ? godot_drop_hints(w, material) : fail(w->err, KILN_OUT_OF_MEMORY, "out of memory for the model");
}

bool godot_adapt_model(export_writer *w, json_t *document) {
    const json_t *materials = json_object_get(document, "materials");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(materials); i++)
        ok = adapt_material(w, json_array_get(materials, i));
    return ok && godot_set_node_paths(w, document) && set_bounds(w);
}
