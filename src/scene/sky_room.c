#include "scene/sky.h"

static const double RADIANS = M_PI / 180;

/* A lamp's axes; the two across it are divided by its half extents, so that its edges lie at -1 and 1. */
typedef struct lamp_frame {
    vec3 centre, across, upward;
} lamp_frame;

static lamp_frame frame_of(const room_lamp *lamp) {
    double az = lamp->az * RADIANS, el = lamp->el * RADIANS;
    vec3 centre = v3((float)(sin(az) * cos(el)), (float)sin(el), (float)(cos(az) * cos(el)));
    vec3 across = v3_scale(v3((float)cos(az), 0, (float)-sin(az)), cos(el) < 0 ? -1 : 1);
    return (lamp_frame){centre, v3_scale(across, (float)(1 / tan(lamp->width * RADIANS / 2))),
                        v3_scale(v3_cross(centre, across), (float)(1 / tan(lamp->height * RADIANS / 2)))};
}

static float lamp_share(const room_lamp *lamp, const lamp_frame *frame, vec3 direction) {
    float facing = v3_dot(direction, frame->centre);
    if (facing <= 0.05f)
        return 0;
    float x = v3_dot(direction, frame->across) / facing, y = v3_dot(direction, frame->upward) / facing;
    float edge = maxf(lamp->soft, 0.001f);
    float share = saturate((1 - fabsf(x)) / edge) * saturate((1 - fabsf(y)) / edge);
    if (share == 0 || lamp->slats == 0)
        return share;
    float band = lamp->slats * (y + 1) / 2;
    band -= floorf(band);
    return share * saturate(band / 0.04f) * saturate((lamp->open - band) / 0.04f);
}

static vec3 background(const room_table *room, float height) {
    return height < 0 ? v3_mix(room->wall, room->floor, sqrtf(-height))
                      : v3_mix(room->wall, room->ceiling, powf(height, 0.6f));
}

bool sky_of_room(arena *memory, const room_table *room, sky_map *map, kiln_error *err) {
    *map = (sky_map){.width = room->width, .height = room->width / 2};
    map->texels = ARENA_NEW(memory, vec3, (size_t)map->width * map->height, err);
    lamp_frame *frames = ARENA_NEW(memory, lamp_frame, room->lights.count, err);
    if (!map->texels || !frames)
        return false;
    for (uint32_t i = 0; i < room->lights.count; i++)
        frames[i] = frame_of(&room->lights.items[i]);
#pragma omp parallel for if (map->width > 256)
    for (uint32_t row = 0; row < map->height; row++) {
        vec3 behind = background(room, sky_texel_direction(map, 0, row).y);
        for (uint32_t column = 0; column < map->width; column++) {
            vec3 light = behind, direction = sky_texel_direction(map, column, row);
            for (uint32_t i = 0; i < room->lights.count; i++) {
                const room_lamp *lamp = &room->lights.items[i];
                light = v3_madd(light, lamp->color, lamp->power * lamp_share(lamp, &frames[i], direction));
            }
            map->texels[(size_t)row * map->width + column] = light;
        }
    }
    return true;
}
