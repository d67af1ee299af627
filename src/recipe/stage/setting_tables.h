/* A scene's [sun], [sky] and [trace]. Angles are in degrees. */
#pragma once

#include "recipe/sky_table.h"

enum stage_sun_model { STAGE_SUN_DAYLIGHT, STAGE_SUN_AUTHORED };

typedef struct stage_sun {
    const toml_value *source; /* NULL for a dark sun */
    uint32_t model;
    float hour, day, latitude, heading, reference_hour, radius;
    vec3 toward, color;
    float irradiance;
} stage_sun;

enum stage_sky_kind { STAGE_SKY_ANALYTIC, STAGE_SKY_HDR, STAGE_SKY_ROOM, STAGE_SKY_MIX };

/* A sky, or one layer of a mix. */
typedef struct stage_sky {
    const toml_value *source; /* NULL for a black sky */
    uint32_t kind;
    const char *path; /* ready to open */
    float rotation_deg, intensity, turbidity, ambient, weight;
    vec3 ground_albedo;
    sky_preparation prepare;
    room_table room;
    LIST_OF(struct stage_sky) layer;
} stage_sky;

typedef struct stage_trace {
    const toml_value *source;
    bool transmissive_shadows;
    float clamp_indirect, filter_glossy;
} stage_trace;

/* The rest of the rows of the two keys that [plates] may replace. */
#define CLAMP_INDIRECT_FIELD .type = FIELD_F32, RANGE(0, 10000)
#define FILTER_GLOSSY_FIELD .type = FIELD_F32, RANGE(0, 1)

/* The sky's is read with a stage_paths as its owner. */
extern const schema stage_sun_schema, stage_sky_schema, stage_trace_schema;
