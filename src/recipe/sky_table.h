/* A recipe's [sky]. Angles are in degrees. */
#pragma once

#include "base/vec3.h"
#include "recipe/schema.h"

/* A step that is left out holds zeros. */
typedef struct sky_preparation {
    const toml_value *source;
    float cap, mean;
    vec3 balance;
} sky_preparation;

typedef struct room_lamp {
    const toml_value *source;
    const char *name;
    float az, el, width, height;
    float power, soft, slats, open;
    vec3 color;
} room_lamp;

typedef struct room_table {
    const toml_value *source;
    uint32_t width;
    vec3 floor, wall, ceiling;
    LIST_OF(room_lamp) lights;
} room_table;

enum sky_kind { SKY_DAYLIGHT, SKY_HDR, SKY_ROOM };
enum sky_ambient { AMBIENT_CONSTANT, AMBIENT_AUTHORED, AMBIENT_CLOCK };

typedef struct sky_table {
    const toml_value *source;
    uint32_t kind, ambient;
    const char *path; /* ready to open */
    float rotation_deg, intensity;
    sky_preparation prepare;
    room_table room;
    LIST_OF(vec3) shade;
    float *shade_hours; /* per entry of `shade` */
} sky_table;

/* [sky] is checked against the recipe that owns it; the other two stand alone. */
extern const schema sky_schema, sky_preparation_schema, room_schema;
