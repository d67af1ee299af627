/* A scene's [sun], [sky] and [trace]. Angles are in degrees. */
#pragma once

#include "recipe/sky_table.h"

enum scene_file_sun_model { SCENE_FILE_SUN_DAYLIGHT, SCENE_FILE_SUN_AUTHORED };

typedef struct scene_file_sun {
    const toml_value *source; /* NULL for a dark sun */
    uint32_t model;
    float hour, day, latitude, heading, reference_hour, radius;
    vec3 toward, color;
    float irradiance;
} scene_file_sun;

enum scene_file_sky_kind { SCENE_FILE_SKY_ANALYTIC, SCENE_FILE_SKY_HDR, SCENE_FILE_SKY_ROOM, SCENE_FILE_SKY_MIX };

/* A sky, or one layer of a mix. */
typedef struct scene_file_sky {
    const toml_value *source; /* NULL for a black sky */
    uint32_t kind;
    const char *path; /* ready to open */
    float rotation_deg, intensity, turbidity, ambient, weight;
    vec3 ground_albedo;
    sky_preparation prepare;
    room_table room;
    LIST_OF(struct scene_file_sky) layer;
} scene_file_sky;

typedef struct scene_file_trace {
    const toml_value *source;
    bool transmissive_shadows;
    float clamp_indirect, filter_glossy;
} scene_file_trace;

/* The rest of the rows of the two keys that [plates] may replace. */
#define CLAMP_INDIRECT_FIELD .type = FIELD_F32, RANGE(0, 10000)
#define FILTER_GLOSSY_FIELD .type = FIELD_F32, RANGE(0, 1)

/* The sky's is read with a scene_file_paths as its owner. */
extern const schema scene_file_sun_schema, scene_file_sky_schema, scene_file_trace_schema;
