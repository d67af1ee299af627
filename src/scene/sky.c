#include "scene/sky.h"

#include "base/srgb.h"
#include "image/image.h"

enum { LONGEST_SKY_SIDE = 16384 };
static const size_t MOST_SKY_BYTES = (size_t)1 << 31;

static size_t texel_count(const sky_map *map) { return (size_t)map->width * map->height; }

static bool decode_sky(arena *memory, arena *scratch, const char *path, sky_map *map, kiln_error *err) {
    byte_span bytes;
    if (!file_read(scratch, path, MOST_SKY_BYTES, &bytes, err) ||
        !image_measure(bytes, path, &map->width, &map->height, err))
        return false;
    if (MAX(map->width, map->height) > LONGEST_SKY_SIDE)
        return fail_in(err, path, "the sky is %u x %u; the limit is %d a side", map->width, map->height,
                       LONGEST_SKY_SIDE);
    image_float picture;
    if (!image_decode_float(scratch, bytes, path, &picture, err))
        return false;
    *map = (sky_map){.width = picture.width, .height = picture.height};
    map->texels = ARENA_NEW(memory, vec3, texel_count(map), err);
    for (size_t i = 0; map->texels && i < texel_count(map); i++) {
        vec3 light = v3(picture.rgba[4 * i], picture.rgba[4 * i + 1], picture.rgba[4 * i + 2]);
        if (!isfinite(v3_sum(light)))
            return fail_in(err, path, "the texel at column %zu, row %zu is not finite; save the sky with 32-bit floats",
                           i % map->width, i / map->width);
        if (!picture.linear)
            light = v3(srgb_to_linear(light.x), srgb_to_linear(light.y), srgb_to_linear(light.z));
        map->texels[i] = v3_max(light, v3_all(0));
    }
    return map->texels != NULL;
}

bool sky_load(arena *memory, const char *path, sky_map *map, kiln_error *err) {
    arena scratch = {0};
    bool ok = decode_sky(memory, &scratch, path, map, err);
    arena_release(&scratch);
    return ok;
}

vec3 sky_mean(const sky_map *map) {
    double red = 0, green = 0, blue = 0, count = (double)texel_count(map);
    for (size_t i = 0; i < texel_count(map); i++) {
        red += map->texels[i].x;
        green += map->texels[i].y;
        blue += map->texels[i].z;
    }
    return v3((float)(red / count), (float)(green / count), (float)(blue / count));
}

void sky_scale(sky_map *map, vec3 factor) {
    for (size_t i = 0; i < texel_count(map); i++)
        map->texels[i] = v3_mul(map->texels[i], factor);
}

static vec3 hue_of(vec3 color) { return v3_scale(color, 1 / maxf(luminance(color), 1e-6f)); }

void sky_prepare(sky_map *map, const sky_preparation *steps) {
    for (size_t i = 0; steps->cap > 0 && i < texel_count(map); i++)
        if (luminance(map->texels[i]) > steps->cap)
            map->texels[i] = v3_scale(map->texels[i], steps->cap / luminance(map->texels[i]));
    if (steps->balance.x > 0) {
        vec3 wanted = hue_of(steps->balance), found = v3_max(hue_of(sky_mean(map)), v3_all(1e-6f));
        sky_scale(map, v3(wanted.x / found.x, wanted.y / found.y, wanted.z / found.z));
    }
    if (steps->mean > 0)
        sky_scale(map, v3_all(steps->mean / maxf(luminance(sky_mean(map)), 1e-4f)));
}

static void reverse(vec3 *texels, uint32_t count) {
    for (uint32_t i = 0; i < count / 2; i++) {
        vec3 held = texels[i];
        texels[i] = texels[count - 1 - i];
        texels[count - 1 - i] = held;
    }
}

/* Texel i takes what lay at i + whole + fraction. Three reversals shift a row in place. */
static void shift_row(vec3 *row, uint32_t width, uint32_t whole, float fraction) {
    reverse(row, whole);
    reverse(row + whole, width - whole);
    reverse(row, width);
    vec3 first = row[0];
    for (uint32_t i = 0; i < width; i++)
        row[i] = v3_madd(v3_scale(row[i], 1 - fraction), i + 1 < width ? row[i + 1] : first, fraction);
}

void sky_rotate(sky_map *map, double degrees) {
    double shift = fmod(fmod(degrees, 360) + 360, 360) / 360 * map->width;
    for (uint32_t row = 0; shift > 0 && row < map->height; row++)
        shift_row(map->texels + (size_t)row * map->width, map->width, (uint32_t)shift, (float)(shift - floor(shift)));
}

vec3 sky_texel_direction(const sky_map *map, uint32_t column, uint32_t row) {
    float around = 2 * PI_F * (((float)column + 0.5f) / (float)map->width - 0.5f);
    float up = PI_F * (0.5f - ((float)row + 0.5f) / (float)map->height);
    return v3(cosf(up) * sinf(around), sinf(up), -cosf(up) * cosf(around));
}
