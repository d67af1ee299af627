#include "export/engines/godot/probes.h"

#include "base/report.h"
#include "export/engines/godot/resource.h"
#include "export/engines/godot/sky.h"
#include "export/engines/sparse_lights.h"

/* Metres around the model, so that what stands on its top is inside the bounds. */
static const float MODEL_MARGIN = 2;

static bool nothing_more(export_writer *w, void *context) {
    (void)w, (void)context;
    return true;
}

bool godot_volume_export(export_writer *w) {
    const baked_list *volumes = &w->bake->of[BAKED_PROBES];
    unsigned long long count = 0;
    for (uint32_t i = 0; i < volumes->count; i++)
        count += volumes->items[i].probes->grid.count;
    if (count > GODOT_MOST_PROBES)
        return fail_in(w->err, w->bake->path, "has %llu probes, and the limit for Godot is %d; widen their spacing",
                       count, GODOT_MOST_PROBES);
    return volume_require_harmonics(w) && volume_describe(w) && export_each_hour(w, nothing_more, NULL);
}

static bool is_finer(const baked *a, const baked *b) {
    const kiln_probe_grid *first = &a->probes->grid, *second = &b->probes->grid;
    return first->spacing != second->spacing ? first->spacing < second->spacing : first->count < second->count;
}

bool godot_probes_start(export_writer *w, bounds model_bounds, const json_t *sky, godot_probes *probes) {
    const baked_list *list = &w->bake->of[BAKED_PROBES];
    *probes = (godot_probes){list->count, ARENA_NEW(w->memory, baked, list->count, w->err),
                             bounds_grown(model_bounds, MODEL_MARGIN), .sky = json_is_object(sky) ? sky : NULL};
    kiln_probe_grid *grids = ARENA_NEW(w->memory, kiln_probe_grid, list->count, w->err);
    if (!probes->volumes || !grids)
        return false;
    for (uint32_t i = 0, place; i < list->count; i++) {
        for (place = i; place && is_finer(&list->items[i], &probes->volumes[place - 1]); place--)
            probes->volumes[place] = probes->volumes[place - 1];
        probes->volumes[place] = list->items[i];
    }
    for (uint32_t i = 0; i < list->count; i++) {
        grids[i] = probes->volumes[i].probes->grid;
        probes->bounds = bounds_join(probes->bounds, probe_mesh_shell(&grids[i]));
    }
    if (!probes->sky)
        report(w->callbacks, KILN_MESSAGE_NOTE, "away from the probes, their mean light stands in for the sky");
    return probe_mesh_build(w->memory, grids, list->count, probes->bounds, &probes->mesh, w->err);
}

static void store_harmonics(godot_color *colors, const vec3 *harmonics) {
    for (int k = 0; k < HARMONICS; k++)
        colors[k] = (godot_color){v3_scale(harmonics[k], 1 / PI_F), 1};
}

/* The shell repeats the probes at the edge. */
static uint32_t probe_at(uint32_t step, uint32_t probes) { return MIN(MAX(step, 1), probes) - 1; }

static size_t point_count_of(const baked *volume) {
    const uint32_t *dims = volume->probes->grid.dims;
    return (size_t)(dims[0] + 2) * (dims[1] + 2) * (dims[2] + 2);
}

static const vec3 *harmonics_at(const filled_volume *v, size_t point) {
    const uint32_t *dims = v->dims;
    size_t row = point / (dims[0] + 2);
    uint32_t x = (uint32_t)(point % (dims[0] + 2)), y = (uint32_t)(row % (dims[1] + 2)),
             z = (uint32_t)(row / (dims[1] + 2));
    return v->harmonics[probe_index(dims, probe_at(x, dims[0]), probe_at(y, dims[1]), probe_at(z, dims[2]))];
}

/* Returns the place after the volume's points, or NULL. */
static point_harmonics *store_volume(export_writer at, const baked *volume, const kiln_levels *levels,
                                     point_harmonics *next) {
    baked folded = *volume;
    if (levels && !baked_fold(BAKED_PROBES, volume, levels, &folded, at.err))
        return NULL;
    filled_volume v;
    at.from = &folded;
    bool ok = volume_fill(&at, &v);
    for (size_t point = 0; ok && point < point_count_of(volume); point++)
        store_harmonics(*next++, harmonics_at(&v, point));
    baked_unfold(BAKED_PROBES, volume, &folded);
    return ok ? next : NULL;
}

static void find_mean(point_harmonics *points, size_t count, vec3 mean[HARMONICS]) {
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < HARMONICS; k++)
            mean[k] = v3_mix(mean[k], v3_scale(points[i][k].rgb, PI_F), 1 / (float)(i + 1));
}

point_harmonics *godot_probes_light(export_writer *w, godot_probes *probes, const kiln_levels *levels) {
    point_harmonics *points = ARENA_NEW(w->memory, point_harmonics, probes->mesh.point_count, w->err), *next = points;
    for (uint32_t i = 0; next && i < probes->volume_count; i++)
        next = store_volume(*w, &probes->volumes[i], levels, next);
    vec3 sky[HARMONICS] = {0};
    if (!next || (probes->sky && !godot_sky_harmonics(w, probes->sky, sky)))
        return NULL;
    if (!probes->sky)
        find_mean(points, (size_t)(next - points), sky);
    for (int i = 0; i < SKY_POINTS; i++)
        store_harmonics(next[i], sky);
    return points;
}

static void put_harmonics(resource_output *out, const void *context) {
    const byte_span *colors = context;
    put_property(out, "metadata/sh");
    put_packed(out, VARIANT_COLORS, colors->data, colors->size / sizeof(godot_color), sizeof(godot_color));
}

static bool probes_at_hour(export_writer *w, void *context) {
    godot_probes *probes = context;
    byte_span colors = {(uint8_t *)godot_probes_light(w, probes, NULL),
                        probes->mesh.point_count * sizeof(point_harmonics)};
    byte_span file;
    return colors.data &&
           resource_encode(w->memory, &(godot_resource){"Resource", put_harmonics, &colors}, &file, w->err) &&
           export_add(w, "sh", "res", file);
}

static bool add_light(export_writer at, const baked *volume, uint32_t number, size_t first_point,
                      sparse_lights *table) {
    const kiln_light *light = &volume->probes->lights[number];
    if (light->is_emitter_layer &&
        v3_largest(v3_abs(v3_sub(export_light_level(at.lights, (int32_t)number), v3_all(1)))) > 0)
        report(
            at.callbacks, KILN_MESSAGE_WARNING,
            "the emitter layer of %s stays at level 1, since it has no harmonics for Godot; use a switchable [[light]]",
            volume->folder);
    if (!light->block_count || !light->harmonics || light->is_emitter_layer)
        return true;
    arena memory = {0};
    filled_volume v;
    at.from = volume;
    at.memory = &memory;
    bool ok = report_poll(at.callbacks, at.err) && volume_fill_light(&at, light, &v);
    for (size_t point = 0; ok && point < point_count_of(volume); point++) {
        const vec3 *harmonics = harmonics_at(&v, point);
        if (!(v3_largest(harmonics[0]) > 0))
            continue;
        vec3 *words = (vec3 *)sparse_lights_add(table, number, (uint32_t)(first_point + point), at.err);
        ok = words != NULL;
        for (int k = 0; ok && k < HARMONICS; k++)
            words[k] = v3_scale(harmonics[k], 1 / PI_F);
    }
    arena_release(&memory);
    return ok;
}

static bool add_lights(export_writer *w, const godot_probes *probes) {
    sparse_lights table = sparse_lights_start(w, probes->mesh.point_count, 3 * HARMONICS);
    size_t first_point = 0;
    for (const baked *volume = probes->volumes; volume < probes->volumes + probes->volume_count; volume++) {
        for (uint32_t light = 0; light < volume->probes->light_count; light++)
            if (!add_light(*w, volume, light, first_point, &table))
                return false;
        first_point += point_count_of(volume);
    }
    return sparse_lights_export(w, "lights", &table);
}

bool godot_probes_export(export_writer *w, godot_probes *probes) {
    return export_each_hour(w, probes_at_hour, probes) && add_lights(w, probes);
}
