#include "scene/sky_light.h"

#include "artifact/manifest.h"
#include "base/cube.h"
#include "base/vec3_array.h"

enum { FACES = 6, FACE_UP = 2, FACE_DOWN = 3 };
enum band { AROUND, UP, DOWN, BANDS };

/* A texel's weight for an axis is a factor of its row times one of its column, so the map is read once, in order: into
 * a row of sums for +Y, one for -Y and one for the four level axes. Returns the brightest texel. */
static float sum_rows(const sky_map *map, vec3 *sums, float weights[BANDS]) {
    float brightest = 1;
    for (uint32_t row = 0; row < map->height; row++) {
        float y = sky_texel_direction(map, 0, row).y, radius = sqrtf(saturate(1 - squared(y)));
        float level = squared(radius) / (float)map->height, steep = fabsf(y) * radius / (float)map->height;
        uint32_t pole = y > 0 ? UP : DOWN;
        const vec3 *texels = map->texels + (size_t)row * map->width;
        vec3 *around = sums + (size_t)AROUND * map->width, *polar = sums + (size_t)pole * map->width;
        for (uint32_t column = 0; column < map->width; column++) {
            vec3 texel = texels[column];
            around[column] = v3_madd(around[column], texel, level);
            polar[column] = v3_madd(polar[column], texel, steep);
            brightest = maxf(v3_sum(texel), brightest);
        }
        weights[AROUND] += level;
        weights[pole] += steep;
    }
    for (uint32_t column = 0; column < map->width; column++)
        if (isnan(v3_sum(sums[(size_t)AROUND * map->width + column])))
            return INFINITY;
    return brightest;
}

static vec3 mean_toward(const sky_map *map, uint32_t face, const vec3 *sums, const float weights[BANDS]) {
    const sky_map horizon = {map->width, 1};
    uint32_t band = face == FACE_UP ? UP : face == FACE_DOWN ? DOWN : AROUND;
    vec3 sum = {0}, axis = cube_direction(face, 0, 0);
    float total = 0;
    for (uint32_t column = 0; column < map->width; column++) {
        float share = band == AROUND ? maxf(v3_dot(sky_texel_direction(&horizon, column, 0), axis), 0) : 1;
        sum = v3_madd(sum, sums[(size_t)band * map->width + column], share);
        total += share * weights[band];
    }
    return total > 0 ? v3_scale(sum, 1 / total) : sky_mean(map);
}

bool sky_measure(const sky_map *map, sky_lobes *lobes, float *brightest, kiln_error *err) {
    const sky_map white = {1, 1, &(vec3){1, 1, 1}};
    map = map->texels ? map : &white;
    arena scratch = {0};
    vec3 *sums = ARENA_NEW(&scratch, vec3, (size_t)BANDS * map->width, err);
    float weights[BANDS] = {0};
    float largest = sums ? sum_rows(map, sums, weights) : 1;
    *brightest = map == &white ? 1 : largest;
    for (uint32_t face = 0; sums && face < FACES; face++)
        v3_store(v3_scale(mean_toward(map, face, sums, weights), PI_F), lobes->rgb[face]);
    arena_release(&scratch);
    return sums != NULL;
}

json_t *sky_light_json(const sky_lobes *lobes, const lighting *light, float_list hours) {
    json_t *sides = json_array(), *tints = json_array();
    for (uint32_t face = 0; face < FACES; face++)
        sides = json_appended(sides, json_floats(lobes->rgb[face], 3));
    for (uint32_t i = 0; i < hours.count; i++)
        tints = json_appended(tints, json_vec3(light->channels[i].sky_tint));
    return json_pack("{so so so}", "lobes", sides, "hours", json_floats(hours.items, hours.count), "tints", tints);
}

static bool read_color(json_t *json, vec3 *color) {
    double r = 0, g = 0, b = 0;
    bool ok = json_unpack(json, "[FFF!]", &r, &g, &b) == 0;
    *color = v3((float)r, (float)g, (float)b);
    return ok && isfinite(v3_sum(*color));
}

bool sky_light_read(const json_t *json, arena *memory, sky_light *sky) {
    const json_t *lobes = json_object_get(json, "lobes"), *hours = json_object_get(json, "hours");
    uint32_t count = (uint32_t)json_array_size(hours);
    *sky = (sky_light){.hours = {.count = count, .items = ARENA_NEW(memory, float, count, NULL)},
                       .tints = ARENA_NEW(memory, vec3, count, NULL)};
    bool ok = count && sky->hours.items && sky->tints;
    for (uint32_t face = 0; ok && face < FACES; face++) {
        vec3 lobe;
        ok = read_color(json_array_get(lobes, face), &lobe);
        v3_store(lobe, sky->lobes.rgb[face]);
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        float hour = sky->hours.items[i] = (float)json_number_value(json_array_get(hours, i));
        ok = hour >= 0 && hour <= 24 && (!i || hour > sky->hours.items[i - 1]) &&
             read_color(json_array_get(json_object_get(json, "tints"), i), &sky->tints[i]);
    }
    return ok;
}
