#include "scene/compose.h"

#include "scene/daylight.h"
#include "scene/sky.h"

static const vec3 DAYLIGHT_SKY = {0.5f, 0.7f, 1};

static bool make_sky(const recipe *r, arena *memory, sky_map *map, kiln_error *err) {
    const sky_table *sky = &r->sky;
    if (sky->kind == SKY_DAYLIGHT)
        return true;
    if (!(sky->kind == SKY_ROOM
              ? sky_of_room(memory, &sky->room, map, err)
              : require_file(sky->path, toml_where(sky->source, "path"), err) && sky_load(memory, sky->path, map, err)))
        return false;
    if (sky->ambient == AMBIENT_CLOCK) {
        sky_scale(map, v3_all(sky->prepare.mean / maxf(luminance(sky_mean(map)), 1e-3f)));
        sky_rotate(map, 360.0 * r->clock.turn);
    } else {
        sky_prepare(map, &sky->prepare);
        sky_rotate(map, sky->rotation_deg);
    }
    return true;
}

static vec3 shade_at(const sky_table *sky, float hour, vec3 otherwise) {
    for (uint32_t i = 0; i < sky->shade.count; i++)
        if (sky->shade_hours[i] == hour)
            return sky->shade.items[i];
    return otherwise;
}

static daylight_place place_of(const recipe *r) {
    return (daylight_place){r->day, r->latitude, r->heading, r->reference_hour};
}

light_channel compose_channel(const recipe *r, float hour) {
    daylight_place place = place_of(r);
    const sun_table *sun = &r->sun;
    daylight day = sun->model == SUN_AUTHORED ? daylight_authored(&place, hour, sun->toward, sun->color, sun->sky_fill)
                                              : daylight_at(&place, hour);
    light_channel channel = {.sun_direction = day.direction};
    vec3 shade = v3_all(1);
    if (sun->model == SUN_SOLAR) {
        channel.sun_irradiance = v3_scale(day.color, day.energy);
    } else if (sun->model == SUN_FIXED) {
        channel.sun_direction = v3_unit(sun->toward);
        channel.sun_irradiance = v3_scale(sun->color, sun->irradiance * day.intensity);
    } else if (sun->model == SUN_AUTHORED) {
        channel.sun_irradiance = v3_scale(day.color, sun->irradiance * day.intensity);
    } else {
        clock_light clock = clock_light_at(&r->clock, hour);
        channel.sun_direction = clock.direction;
        channel.sun_irradiance = clock.color;
        shade = r->sky.ambient == AMBIENT_CLOCK ? clock.shade : shade;
    }
    bool flat = r->sky.kind == SKY_DAYLIGHT;
    vec3 level = flat ? v3_scale(DAYLIGHT_SKY, day.sky_level)
                      : v3_all(r->sky.intensity * (r->sky.ambient == AMBIENT_AUTHORED ? day.ambient : 1));
    channel.sky_map = flat ? K_NONE : 0;
    channel.sky_tint = v3_mul(level, shade_at(&r->sky, hour, shade));
    return channel;
}

static bool check_brightness(const recipe *r, const lighting *light, const sky_map *map, kiln_error *err) {
    float brightest = 1;
    for (size_t i = 0; i < (size_t)map->width * map->height; i++) {
        float texel = v3_sum(map->texels[i]);
        brightest = isnan(texel) ? INFINITY : maxf(texel, brightest);
    }
    for (uint32_t i = 0; i < light->channel_count; i++) {
        if (!(v3_sum(light->channels[i].sun_irradiance) <= MOST_LIGHT))
            return fail_at(err, toml_where(r->source, "sun"), "is brighter than the limit of %g", MOST_LIGHT);
        if (!(v3_largest(light->channels[i].sky_tint) * brightest <= MOST_LIGHT))
            return fail_at(err, toml_where(r->source, "sky"), "is brighter than the limit of %g", MOST_LIGHT);
    }
    return true;
}

static bool scale_emitters(const recipe *r, uint32_t hour_count, arena *memory, lighting *light, kiln_error *err) {
    if (!r->emitter.count && light->channel_count == hour_count)
        return true;
    light->emitter_group_count = r->emitter.count + 1;
    float *scale = ARENA_NEW(memory, float, (size_t)light->emitter_group_count * light->channel_count, err);
    if (!scale)
        return false;
    light->emitter_scales = scale;
    for (uint32_t channel = 0; channel < light->channel_count; channel++)
        *scale++ = channel < hour_count ? 1 : 0;
    for (uint32_t i = 0; i < r->emitter.count; i++)
        for (uint32_t channel = 0; channel < light->channel_count; channel++)
            *scale++ = channel < hour_count ? emitter_scale(&r->emitter.items[i], channel) : 1;
    return true;
}

bool compose_lighting(const recipe *r, const float *hours, uint32_t count, bool with_emitter_layer, arena *memory,
                      lighting *light, kiln_error *err) {
    daylight_place place = place_of(r);
    bool has_reference =
        r->sun.model == SUN_FIXED || r->sun.model == SUN_AUTHORED || toml_find(r->source, "reference_hour");
    if (has_reference && !daylight_check_reference(&place, toml_where(r->source, "reference_hour"), err))
        return false;
    if (!recipe_scales_fit(r, count, err))
        return error_locate(err, r->source->where);
    sky_map map = {0};
    light_channel *channels = ARENA_NEW(memory, light_channel, count + 1, err);
    if (!channels || !make_sky(r, memory, &map, err))
        return false;
    for (uint32_t i = 0; i < count; i++)
        channels[i] = compose_channel(r, hours[i]);
    channels[count] =
        (light_channel){.sun_direction = {0, 1, 0}, .sky_map = K_NONE, .bounced_only = !r->emitter_layer.direct};
    *light = (lighting){.channel_count = count + with_emitter_layer,
                        .channels = channels,
                        .sky_map_count = map.texels != NULL,
                        .sky_width = map.width,
                        .sky_height = map.height,
                        .sky_maps = map.texels};
    return check_brightness(r, light, &map, err) && scale_emitters(r, count, memory, light, err);
}
