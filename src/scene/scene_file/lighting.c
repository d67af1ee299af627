#include "scene/scene_file/lighting.h"

#include "recipe/recipe.h"
#include "scene/daylight.h"
#include "scene/scene_file/analytic_sky.h"
#include "scene/sky.h"

/* An analytic sky is smooth but for its horizon, so it gets more rows than columns. */
enum { ANALYTIC_COLUMNS = 256, ANALYTIC_ROWS = 1024, MOST_SKY_TEXELS = 1 << 28 };

static daylight_place place_of(const scene_file_sun *sun) {
    return (daylight_place){sun->day, sun->latitude, sun->heading, sun->reference_hour};
}

scene_file_sunlight scene_file_sun_at(const scene_file_sun *sun, float hour) {
    daylight_place place = place_of(sun);
    if (!sun->source)
        return (scene_file_sunlight){v3(0, 1, 0), v3_all(1), 0, 1};
    if (sun->model == SCENE_FILE_SUN_DAYLIGHT) {
        daylight light = daylight_at(&place, hour);
        return (scene_file_sunlight){light.direction, light.color, light.intensity, light.ambient};
    }
    if (hour == sun->reference_hour)
        return (scene_file_sunlight){v3_unit(sun->toward), sun->color, sun->irradiance, 1};
    daylight light = daylight_authored(&place, hour, sun->toward, sun->color, 0);
    return (scene_file_sunlight){light.direction, v3_scale(light.color, v3_largest(sun->color)),
                                 light.intensity * sun->irradiance, 1};
}

static bool load_panorama(const scene_file_sky *sky, arena *memory, sky_map *map, kiln_error *err) {
    if (sky->kind == SCENE_FILE_SKY_ROOM
            ? !sky_of_room(memory, &sky->room, map, err)
            : !require_file(sky->path, toml_where(sky->source, "path"), err) || !sky_load(memory, sky->path, map, err))
        return false;
    sky_prepare(map, &sky->prepare);
    sky_rotate(map, sky->rotation_deg);
    sky_scale(map, v3_all(sky->intensity));
    return true;
}

/* Bilinear between texel centres, wrapping around and clamping at the poles. */
static vec3 panorama_at(const sky_map *map, float u, float v) {
    float x = u * (float)map->width - 0.5f + (float)map->width;
    float y = clampf(v * (float)map->height - 0.5f, 0, (float)map->height - 1);
    uint32_t left = (uint32_t)x % map->width, right = (left + 1) % map->width, row = (uint32_t)y;
    const vec3 *above = &map->texels[(size_t)row * map->width], *below = above + (row + 1 < map->height) * map->width;
    return v3_mix(v3_mix(above[left], above[right], x - floorf(x)), v3_mix(below[left], below[right], x - floorf(x)),
                  y - (float)row);
}

static void add_panorama(sky_map *sum, const sky_map *layer, float weight) {
    bool same_size = layer->width == sum->width && layer->height == sum->height;
#pragma omp parallel for
    for (uint32_t row = 0; row < sum->height; row++)
        for (uint32_t column = 0; column < sum->width; column++) {
            size_t at = (size_t)row * sum->width + column;
            vec3 light = same_size ? layer->texels[at]
                                   : panorama_at(layer, ((float)column + 0.5f) / (float)sum->width,
                                                 ((float)row + 0.5f) / (float)sum->height);
            sum->texels[at] = v3_madd(sum->texels[at], light, weight);
        }
}

static void add_analytic(sky_map *sum, const scene_file_sky *layer, const scene_file_sunlight *sun, float weight) {
    float level = toml_find(layer->source, "ambient") ? layer->ambient : sun->ambient;
    const analytic_sky sky = analytic_sky_make(sun->direction, layer->turbidity, layer->ground_albedo, level);
#pragma omp parallel for schedule(static, 8)
    for (uint32_t row = 0; row < sum->height; row++)
        for (uint32_t column = 0; column < sum->width; column++) {
            vec3 *texel = &sum->texels[(size_t)row * sum->width + column];
            *texel = v3_madd(*texel, analytic_sky_radiance(&sky, sky_texel_direction(sum, column, row)), weight);
        }
}

/* A plain sky is a mix of itself alone. */
typedef struct sky_layers {
    uint32_t count;
    const scene_file_sky *items;
    sky_map *panoramas; /* without texels for an analytic layer */
    sky_map widest;
    bool follows_sun;
} sky_layers;

static bool load_layers(const scene_file_sky *sky, arena *scratch, sky_layers *layers, kiln_error *err) {
    *layers = sky->kind == SCENE_FILE_SKY_MIX ? (sky_layers){sky->layer.count, sky->layer.items} : (sky_layers){1, sky};
    if (!(layers->panoramas = ARENA_NEW(scratch, sky_map, layers->count, err)))
        return false;
    for (uint32_t i = 0; i < layers->count; i++) {
        bool is_analytic = layers->items[i].kind == SCENE_FILE_SKY_ANALYTIC;
        layers->follows_sun |= is_analytic;
        if (!is_analytic && !load_panorama(&layers->items[i], scratch, &layers->panoramas[i], err))
            return false;
        if (layers->panoramas[i].width > layers->widest.width)
            layers->widest = layers->panoramas[i];
    }
    if (!layers->widest.width)
        layers->widest = (sky_map){ANALYTIC_COLUMNS, ANALYTIC_ROWS};
    return true;
}

static bool paint_skies(const scene_file *s, const sky_layers *layers, const float *hours, arena *memory,
                        lighting *light, kiln_error *err) {
    const scene_file_sky *sky = &s->settings.sky;
    size_t texels = (size_t)layers->widest.width * layers->widest.height;
    uint32_t count = layers->follows_sun ? light->channel_count : 1;
    if (texels * count > MOST_SKY_TEXELS)
        return fail_at(err, sky->source->where,
                       "%u skies of %u x %u pass the limit of %d texels; use a smaller panorama", count,
                       layers->widest.width, layers->widest.height, MOST_SKY_TEXELS);
    vec3 *maps = ARENA_NEW(memory, vec3, texels * count, err);
    if (!maps)
        return false;
    for (uint32_t anchor = 0; anchor < count; anchor++) {
        sky_map sum = {layers->widest.width, layers->widest.height, maps + texels * anchor};
        scene_file_sunlight sun = scene_file_sun_at(&s->settings.sun, hours[anchor]);
        for (uint32_t i = 0; i < layers->count; i++) {
            float weight = sky->kind == SCENE_FILE_SKY_MIX ? layers->items[i].weight : 1;
            if (layers->panoramas[i].texels)
                add_panorama(&sum, &layers->panoramas[i], weight);
            else
                add_analytic(&sum, &layers->items[i], &sun, weight);
        }
    }
    for (size_t i = 0; i < texels * count; i++)
        if (!(v3_sum(maps[i]) <= MOST_LIGHT))
            return fail_at(err, sky->source->where, "the sky is brighter than the limit of %g", MOST_LIGHT);
    for (uint32_t anchor = 0; anchor < light->channel_count; anchor++) {
        light_channel *channel = &light->channels[anchor];
        channel->sky_map = layers->follows_sun ? anchor : 0;
        channel->sky_tint = v3_all(1);
        channel->sun_disc = sky->kind == SCENE_FILE_SKY_ANALYTIC;
    }
    *light =
        (lighting){light->channel_count, light->channels, count, layers->widest.width, layers->widest.height, maps};
    light->sky_maps_hash = hash_sky_maps(maps, light->sky_width, (size_t)count * light->sky_height);
    return true;
}

static bool set_suns(const scene_file_sun *sun, const float *hours, lighting *light, kiln_error *err) {
    daylight_place place = place_of(sun);
    for (uint32_t i = 0; i < light->channel_count; i++) {
        bool as_authored = sun->model == SCENE_FILE_SUN_AUTHORED && hours[i] == sun->reference_hour;
        if (sun->source && !as_authored &&
            !daylight_check_reference(&place, toml_where(sun->source, "reference_hour"), err))
            return false;
        scene_file_sunlight now = scene_file_sun_at(sun, hours[i]);
        light->channels[i] = (light_channel){.sun_direction = now.direction,
                                             .sun_irradiance = v3_scale(now.color, now.intensity),
                                             .sun_radius = sun->radius * PI_F / 180,
                                             .sky_map = K_NONE};
        if (!(v3_sum(light->channels[i].sun_irradiance) <= MOST_LIGHT))
            return fail_at(err, toml_where(sun->source, "irradiance"), "is brighter than the limit of %g", MOST_LIGHT);
    }
    return true;
}

bool scene_file_lighting(const scene_file *s, const float *hours, uint32_t count, arena *memory, lighting *light,
                         kiln_error *err) {
    *light = (lighting){count, ARENA_NEW(memory, light_channel, count, err)};
    if (!light->channels || !set_suns(&s->settings.sun, hours, light, err))
        return false;
    if (!s->settings.sky.source)
        return true;
    arena scratch = {0};
    sky_layers layers;
    bool ok =
        load_layers(&s->settings.sky, &scratch, &layers, err) && paint_skies(s, &layers, hours, memory, light, err);
    arena_release(&scratch);
    return ok;
}
