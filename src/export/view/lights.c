#include "export/view/lights.h"

#include "base/report.h"
#include "export/volumes.h"
#include "scene/live_lamps.h"
#include "scene/pattern_map.h"

enum { MOST_DIRECTIONAL_LAMPS = 7, MOST_LOCAL_LAMPS = 256 }; /* the page's shadow maps and its table hold these */

/* Every artifact of a bake lists the same. */
static const kiln_light *switchable_lights(const bake_folder *bake, uint32_t *count) {
    const baked_list *maps = &bake->of[BAKED_LIGHTMAP], *cubes = &bake->of[BAKED_REFLECTION];
    const kiln_probes *volume = main_volume(bake);
    if (maps->count)
        return *count = maps->items->lightmap->light_count, maps->items->lightmap->lights;
    if (volume)
        return *count = volume->light_count - (volume->emitter_scales != NULL), volume->lights;
    *count = cubes->count ? cubes->items->reflection->light_count : 0;
    return cubes->count ? cubes->items->reflection->lights : NULL;
}

json_t *view_light_names(const bake_folder *bake) {
    uint32_t count;
    const kiln_light *lights = switchable_lights(bake, &count);
    json_t *names = json_array();
    for (uint32_t i = 0; i < count; i++)
        names = json_appended(names, json_string(lights[i].name));
    return names;
}

static json_t *groups_json(page *p, const bake_folder *bake, const lighting *light) {
    json_t *groups = json_array();
    for (uint32_t group = 0; group < MAX(light->emitter_group_count, 1); group++) {
        const char *name = world_light_of(bake->scene, group).name;
        json_t *scales = json_array();
        for (size_t i = 0; i < light->channel_count; i++)
            scales = json_appended(
                scales,
                json_f32(light->emitter_scales ? light->emitter_scales[(size_t)group * light->channel_count + i] : 1));
        groups = json_appended(groups, json_pack("{so so sb}", "name", json_name(p, name ? name : ""), "scales", scales,
                                                 "isEmitter", group && group <= bake->source->emitter.count));
    }
    return groups;
}

static void keep_first(const page *p, json_t *lamps, size_t most, const char *what) {
    if (json_array_size(lamps) > most)
        report(p->callbacks, KILN_MESSAGE_WARNING, "the page draws the direct light of %zu of the %zu %s", most,
               json_array_size(lamps), what);
    while (json_array_size(lamps) > most)
        json_array_remove(lamps, json_array_size(lamps) - 1);
}

/* Decoded, one after the other. */
static json_t *patterns_json(page *p, const json_t *patterns) {
    const size_t count = json_array_size(patterns), bytes = 4 * (size_t)PATTERN_SIDE * PATTERN_SIDE;
    if (!count)
        return json_null();
    uint8_t *texels = page_alloc(p, count, bytes);
    for (size_t i = 0; texels && i < count; i++) {
        const uint8_t *map =
            pattern_map_decode(json_string_value(json_array_get(patterns, i)), "pattern", &p->memory, p->err);
        if (!map)
            return NULL;
        memcpy(texels + i * bytes, map, bytes);
    }
    return page_add(p, texels, count * bytes);
}

json_t *view_lamps(page *p, json_t *described, const bake_folder *bake, const lighting *light) {
    described = described ? describe_live_lamps(described, bake->scene, p->err) : NULL;
    if (!described)
        return NULL;
    keep_first(p, json_object_get(described, "lamps"), MOST_DIRECTIONAL_LAMPS, "directional lamps");
    keep_first(p, json_object_get(described, "local_lamps"), MOST_LOCAL_LAMPS, "lamps that are not baked");
    described = json_extended(described, "patterns", patterns_json(p, json_object_get(described, "patterns")));
    return json_extended(described, "groups", groups_json(p, bake, light));
}
