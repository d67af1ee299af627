#include "export/view/artifacts.h"

#include "artifact/shadow_masks.h"
#include "artifact/validity.h"
#include "base/report.h"
#include "base/sort.h"
#include "export/view/part_bakes.h"
#include "export/volumes.h"
#include "image/image.h"
#include "runtime/half_texels.h"
#include "runtime/levels.h"
#include "runtime/light_texture.h"
#include "runtime/probe_texture.h"
#include "texel/rgb9e5.h"

#include <stdlib.h>

#define RGBA_HALVES sizeof(uint16_t[4])

static json_t *table_json(page *p, const kiln_probe_texture *t) {
    return json_pack("{so s[ii]}", "texels", page_add(p, t->texels, (size_t)t->width * t->height * sizeof(uint32_t[4])),
                     "size", (int)t->width, (int)t->height);
}

json_t *view_probes(page *p, const bake_folder *bake) {
    const baked_list *all = &bake->of[BAKED_PROBES];
    const kiln_probes *widest = main_volume(bake);
    if (!widest)
        return json_null();
    const kiln_probes **volumes = ARENA_NEW(&p->memory, const kiln_probes *, all->count, p->err);
    baked *sorted = volumes_in_order(bake, &p->memory, p->err);
    if (!volumes || !sorted)
        return NULL;
    uint32_t count = 0;
    for (const baked *item = sorted; item < sorted + all->count; item++)
        if (item->probes->anchor_count != widest->anchor_count ||
            memcmp(item->probes->anchors, widest->anchors, widest->anchor_count * sizeof(float)) != 0)
            report(p->callbacks, KILN_MESSAGE_WARNING, "%s has other anchors than the main volume, and is left out",
                   item->folder);
        else if (!same_lights(item->probes->lights, item->probes->light_count, widest->lights, widest->light_count))
            report(p->callbacks, KILN_MESSAGE_WARNING,
                   "%s has other switchable lights than the main volume, and is left out", item->folder);
        else
            volumes[count++] = item->probes;
    kiln_probe_texture packed;
    if (!probe_texture_pack(volumes, count, &p->memory, &packed, p->err))
        return NULL;
    json_t *counts = json_array();
    for (uint32_t i = 0; i < count; i++)
        counts = json_appended(counts, json_integer(volumes[i]->grid.count));
    return json_pack("{so so so sb sb so}", "table", table_json(p, &packed), "counts", counts, "anchors",
                     json_floats(widest->anchors, widest->anchor_count), "hasEmitterLayer",
                     widest->emitter_scales != NULL, "directSun", widest->direct_sun, "mixed",
                     mixed_lights_json(widest->mixed, widest->mixed_count));
}

/* Between any two of these, every cube changes linearly. */
static float *hours_of_all(page *p, const kiln_reflection *const *cubes, uint32_t count, uint32_t *hour_count) {
    float *hours = NULL;
    uint32_t listed = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t anchor = 0; anchor < cubes[i]->anchor_count; anchor++) {
            float *added = ARENA_APPEND(&p->memory, hours, listed, p->err);
            if (!added)
                return NULL;
            *added = cubes[i]->anchors[anchor];
        }
    *hour_count = sort_distinct(hours, listed);
    return hours;
}

/* As [mip][hour][cube], so that each mip is one upload. */
json_t *view_reflections(page *p, const view_cubes *cubes) {
    kiln_cube_array *array = cubes->array;
    const float *hours = cubes->hours;
    uint32_t hour_count = cubes->hour_count;
    if (!array)
        return json_null();
    uint8_t *texels = page_alloc(p, hour_count, array->bytes);
    for (uint32_t hour = 0; texels && hour < hour_count; hour++) {
        kiln_cube_array_set_hour(array, hours[hour]);
        for (uint32_t mip = 0; mip < array->mip_count; mip++) {
            size_t start = (size_t)(array->mips[mip] - array->mips[0]) * sizeof(uint16_t),
                   side = array->resolution >> mip;
            size_t bytes = side * side * 6 * array->cube_count * RGBA_HALVES;
            memcpy(texels + start * hour_count + bytes * hour, array->mips[mip], bytes);
        }
    }
    size_t record_bytes = array->cube_count * sizeof *array->records;
    return json_pack("{so so si si so}", "texels", page_add(p, texels, hour_count * array->bytes), "records",
                     page_add(p, arena_copy(&p->memory, array->records, record_bytes, p->err), record_bytes), "count",
                     (int)array->cube_count, "resolution", (int)array->resolution, "anchors",
                     json_floats(hours, hour_count));
}

bool view_cubes_gather(page *p, const bake_folder *bake, view_cubes *gathered) {
    const baked_list *all = &bake->of[BAKED_REFLECTION];
    const kiln_reflection **cubes = ARENA_NEW(&p->memory, const kiln_reflection *, all->count, p->err);
    if (!all->count || !cubes)
        return cubes != NULL;
    uint32_t count = 0;
    for (const baked *item = all->items; item < all->items + all->count; item++)
        if (item->reflection->resolution == all->items->reflection->resolution)
            cubes[count++] = item->reflection;
        else
            report(p->callbacks, KILN_MESSAGE_WARNING,
                   "%s is left out: the cubes of an array share a resolution, here %u", item->folder,
                   all->items->reflection->resolution);
    gathered->hours = hours_of_all(p, cubes, count, &gathered->hour_count);
    gathered->array = gathered->hours ? kiln_cube_array_create(cubes, count, gathered->hours[0], p->err) : NULL;
    if (gathered->array) /* the page adds the switchable lights */
        kiln_cube_array_set_levels(gathered->array, &(kiln_levels){0});
    return gathered->array != NULL;
}

/* Images of one size, one after the other. `layers` is an array of pointers to any type. */
static json_t *add_images(page *p, const void *layers, size_t count, size_t bytes) {
    uint8_t *joined = page_alloc(p, count, bytes);
    for (size_t i = 0; joined && i < count; i++) {
        const void *layer;
        memcpy(&layer, (const char *)layers + i * sizeof layer, sizeof layer);
        memcpy(joined + i * bytes, layer, bytes);
    }
    return page_add(p, joined, count * bytes);
}

json_t *view_props(page *p, const bake_folder *bake) {
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < bake->of[BAKED_PROP].count; i++) {
        const kiln_prop *prop = bake->of[BAKED_PROP].items[i].prop;
        const kiln_prop_layout *layout = &prop->layout;
        size_t texels = (size_t)layout->atlas_size * layout->atlas_size;
        list = json_appended(list, json_pack("{so sf si sb si so so so sb}", "center", json_floats(layout->center, 3),
                                             "radius", layout->radius, "framesPerSide", (int)layout->frames_per_side,
                                             "hemisphere", layout->hemisphere, "size", (int)layout->atlas_size,
                                             "anchors", json_floats(prop->anchors, prop->anchor_count), "geometry",
                                             page_add(p, prop->geometry, texels * sizeof *prop->geometry), "radiance",
                                             add_images(p, prop->radiance, prop->anchor_count, texels * RGBA_HALVES),
                                             "hasMesh", prop_node(bake, prop) != K_NONE));
    }
    return list;
}

/* As PNG, since not every browser takes BC formats. The page makes the smaller levels. */
static json_t *detail_map_json(page *p, const kiln_detail *atlas, uint32_t number, kiln_detail_map map,
                               uint8_t *decoded) {
    kiln_detail_decode(atlas, number, map, 0, decoded);
    for (size_t i = 0; i < (size_t)atlas->width * atlas->height; i++)
        decoded[4 * i + 3] = UINT8_MAX;
    byte_span file;
    const image_pixels pixels = {atlas->width, atlas->height, 4, IMAGE_U8, decoded};
    return image_encode_png(&p->memory, &pixels, &file, p->err) ? page_add_image(p, file) : NULL;
}

json_t *view_detail(page *p, const bake_folder *bake) {
    if (!bake->of[BAKED_DETAIL].count)
        return json_null();
    const kiln_detail *atlas = bake->of[BAKED_DETAIL].items->detail;
    uint8_t *decoded = arena_alloc(&p->memory, (size_t)atlas->width * atlas->height, 4, p->err);
    json_t *maps = decoded ? json_array() : NULL;
    for (uint32_t i = 0; maps && i < atlas->page_count * KILN_DETAIL_MAP_COUNT; i++)
        maps = json_appended(maps,
                             detail_map_json(p, atlas, i / KILN_DETAIL_MAP_COUNT, i % KILN_DETAIL_MAP_COUNT, decoded));
    return json_pack("{so si}", "maps", maps, "levelCount", (int)atlas->level_count);
}

/* RGB9E5 halves the page, and browsers filter it. */
static json_t *add_irradiance(page *p, const kiln_lightmap *map, size_t layers, size_t texels) {
    uint32_t *packed = page_alloc(p, layers * texels, sizeof *packed);
    if (!packed)
        return NULL;
#pragma omp parallel for collapse(2)
    for (size_t layer = 0; layer < layers; layer++)
        for (size_t i = 0; i < texels; i++)
            packed[layer * texels + i] = rgb9e5_pack(rgba_add_texel((rgba){0}, map->irradiance[layer] + 4 * i, 1).rgb);
    return page_add(p, packed, layers * texels * sizeof *packed);
}

static bool has_mapped_normals(const bake_folder *bake) {
    for (uint32_t i = 0; bake->scene && i < bake->scene->material_count; i++)
        if (bake->scene->materials[i].textures[K_SLOT_NORMAL].texture != K_NONE)
            return true;
    return bake->of[BAKED_DETAIL].count > 0;
}

static json_t *add_validity(page *p, const baked *item) {
    manifest m;
    const uint8_t *packed =
        manifest_open(&m, &(kiln_source){item->folder}, p->err) ? validity_read(&m, item->lightmap, &p->memory) : NULL;
    return !manifest_close(&m) ? NULL : packed ? page_add(p, packed, validity_bytes(item->lightmap)) : json_null();
}

json_t *view_lightmap(page *p, const bake_folder *bake) {
    if (!bake->of[BAKED_LIGHTMAP].count)
        return json_null();
    const kiln_lightmap *map = bake->of[BAKED_LIGHTMAP].items->lightmap;
    size_t layers = (size_t)map->anchor_count * map->page_count, texels = (size_t)map->size * map->size;
    size_t mask_count = (size_t)map->shadow_mask_sets * map->page_count;
    return json_pack("{sf so si si so sb so so so si so}", "texelsPerMetre", map->texels_per_metre, "validity",
                     add_validity(p, bake->of[BAKED_LIGHTMAP].items), "size", (int)map->size, "pageCount",
                     (int)map->page_count, "anchors", json_floats(map->anchors, map->anchor_count), "directSun",
                     map->direct_sun, "irradiance", add_irradiance(p, map, layers, texels), "directional",
                     map->directional && has_mapped_normals(bake)
                         ? add_images(p, map->directional, 3 * layers, texels * RGBA_HALVES)
                         : json_null(),
                     "mixed", mixed_lights_json(map->mixed, map->mixed_count), "maskCount", (int)mask_count, "masks",
                     mask_count ? add_images(p, map->shadow_masks, mask_count, 4 * texels) : json_null());
}

json_t *view_light_table(page *p, const bake_folder *bake, const view_cubes *cubes) {
    const kiln_lightmap *map = bake->of[BAKED_LIGHTMAP].count ? bake->of[BAKED_LIGHTMAP].items->lightmap : NULL;
    if (!(map && map->light_count) && !(cubes->array && bake->of[BAKED_REFLECTION].items->reflection->light_count))
        return json_null();
    const kiln_light_texture_desc desc = {map, has_mapped_normals(bake), cubes->array, cubes->hour_count, cubes->hours};
    kiln_light_texture packed;
    return light_texture_pack(&desc, &p->memory, &packed, p->err) ? table_json(p, &packed) : NULL;
}

static json_t *add_plate_light(page *p, const kiln_plate *plate, uint32_t layer_count, size_t texels) {
    size_t count = (size_t)plate->anchor_count * layer_count;
    uint32_t *joined = page_alloc(p, count * texels, sizeof *joined);
    for (size_t i = 0; joined && i < count; i++) {
        const kiln_plate_anchor *light = &plate->light[i / layer_count];
        const uint32_t *const layers[] = {light->color, light->sun, light->transfer};
        memcpy(joined + i * texels, layers[i % layer_count], texels * sizeof *joined);
    }
    return page_add(p, joined, count * texels * sizeof *joined);
}

static json_t *plate_suns_json(const kiln_plate *plate) {
    json_t *list = json_array();
    for (const kiln_plate_sun *sun = plate->suns; sun < plate->suns + plate->anchor_count; sun++)
        list = json_appended(list, json_pack("{so so}", "direction", json_floats(sun->direction, 3), "irradiance",
                                             json_vec3(v3_scale(v3_from(sun->color), sun->intensity))));
    return list;
}

static json_t *plate_json(page *p, const kiln_plate *plate) {
    const kiln_plate_camera *c = &plate->camera;
    size_t texels = (size_t)plate->width * plate->height;
    uint32_t layer_count = 1 + (plate->light->sun != NULL) + (plate->light->transfer != NULL);
    json_t *depths = plate->depth ? page_add(p, plate->depth, texels * sizeof *plate->depth)
                                  : page_add(p, plate->inverse_depth, texels * sizeof *plate->inverse_depth);
    return json_pack("{so s[ii] s[ff] s[fff] so so so so s[fff] s[fff] so so sf si so so so}", "name",
                     json_name(p, plate->view), "size", (int)plate->width, (int)plate->height, "frame",
                     plate->scale * (float)plate->frame_width, plate->scale * (float)plate->frame_height, "origin",
                     c->origin[0], c->origin[1], c->origin[2], "forward", json_floats(c->forward, 3), "right",
                     json_floats(c->right, 3), "up", json_floats(c->up, 3), "shift", json_floats(c->shift, 2), "min",
                     plate->min[0], plate->min[1], plate->min[2], "max", plate->max[0], plate->max[1], plate->max[2],
                     "anchors", json_floats(plate->anchors, plate->anchor_count), "suns", plate_suns_json(plate),
                     "depthNear", plate->depth ? 0 : plate->depth_near, "layerCount", (int)layer_count, "depths",
                     depths, "normals",
                     plate->normal ? page_add(p, plate->normal, texels * sizeof *plate->normal) : json_null(), "light",
                     add_plate_light(p, plate, layer_count, texels));
}

json_t *view_plates(page *p, const bake_folder *bake) {
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < bake->of[BAKED_PLATE].count; i++)
        list = json_appended(list, plate_json(p, bake->of[BAKED_PLATE].items[i].plate));
    return list;
}
