#include "recipe/scene_file/setting_tables.h"

#include "recipe/scene_file/paths.h"
#include "recipe/sun_table.h"

enum { MOST_SKY_LAYERS = 64 };

static bool check_sun(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const scene_file_sun *sun = value;
    if (sun->model == SCENE_FILE_SUN_AUTHORED)
        return require_keys(sun->source, KEYS("toward", "irradiance"), "model = \"authored\"", err);
    return require_keys(sun->source, KEYS("hour"), "model = \"daylight\"", err) &&
           refuse_keys(sun->source, KEYS("toward", "color", "irradiance"), "model = \"daylight\"", err);
}

#define FIELD(name) SCHEMA_FIELD(scene_file_sun, name)
static const schema_field sun_fields[] = {
    {FIELD(model), .type = FIELD_ENUM, WORDS("daylight", "authored"), .required = true,
     .help = "\"daylight\" or \"authored\""},
    {FIELD(hour), .type = FIELD_F32, RANGE(0, 24)},
    {FIELD(day), .type = FIELD_F32, RANGE(1, 365), .preset = 172},
    {FIELD(latitude), .type = FIELD_F32, RANGE(-90, 90), .preset = 45},
    {FIELD(heading), .type = FIELD_F32, RANGE(0, 360), .preset = 180},
    {FIELD(reference_hour), .type = FIELD_F32, RANGE(0, 24), .preset = 12},
    {FIELD(radius), .type = FIELD_F32, RANGE(0, 10)},
    {FIELD(toward), .type = FIELD_F32, .count = 3, .check = check_direction},
    {FIELD(color), .type = FIELD_F32, .count = 3, AT_LEAST(0), .preset = 1},
    {FIELD(irradiance), .type = FIELD_F32, AT_LEAST(0)},
};
#undef FIELD
const schema scene_file_sun_schema = {SCHEMA_OF(scene_file_sun, sun_fields), .check = check_sun};

#define ANALYTIC_KEYS "turbidity", "ground_albedo", "ambient"
#define PANORAMA_KEYS "rotation_deg", "intensity"

static bool check_sky(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const scene_file_sky *sky = value;
    const toml_value *table = sky->source;
    switch (sky->kind) {
    case SCENE_FILE_SKY_ANALYTIC:
        return refuse_keys(table, KEYS(PANORAMA_KEYS, "path", "prepare", "room", "layer"), "kind = \"analytic\"", err);
    case SCENE_FILE_SKY_HDR:
        return require_keys(table, KEYS("path"), "kind = \"hdr\"", err) &&
               refuse_keys(table, KEYS(ANALYTIC_KEYS, "room", "layer"), "kind = \"hdr\"", err);
    case SCENE_FILE_SKY_ROOM:
        return require_keys(table, KEYS("room"), "kind = \"room\"", err) &&
               refuse_keys(table, KEYS(ANALYTIC_KEYS, "path", "prepare", "layer"), "kind = \"room\"", err);
    default:
        if (sky->layer.count < 2)
            return fail_at(err, toml_where(table, "layer"), "kind = \"mix\" needs two or more [[sky.layer]]");
        return refuse_keys(table, KEYS(ANALYTIC_KEYS, PANORAMA_KEYS, "path", "prepare", "room"), "kind = \"mix\"", err);
    }
}

#define FIELD(name) SCHEMA_FIELD(scene_file_sky, name)
/* clang-format off */
#define SKY_ROWS(...)                                                                                                  \
    {FIELD(kind), .type = FIELD_ENUM, WORDS(__VA_ARGS__), .required = true, .help = "one of " #__VA_ARGS__},           \
    {FIELD(path), .type = FIELD_TEXT, .check = check_scene_file_path},                                                      \
    {FIELD(rotation_deg), .type = FIELD_F32},                                                                          \
    {FIELD(intensity), .type = FIELD_F32, AT_LEAST(0), .preset = 1},                                                   \
    {FIELD(turbidity), .type = FIELD_F32, RANGE(1, 10), .preset = 3},                                                  \
    {FIELD(ground_albedo), .type = FIELD_F32, .count = 3, AT_LEAST(0), .preset = 0.2},                                 \
    {FIELD(ambient), .type = FIELD_F32, AT_LEAST(0), .preset = 1},                                                     \
    {FIELD(prepare), .type = FIELD_TABLE, .table = &sky_preparation_schema},                                           \
    {FIELD(room), .type = FIELD_TABLE, .table = &room_schema}
/* clang-format on */
static const schema_field layer_fields[] = {
    SKY_ROWS("analytic", "hdr", "room"),
    {FIELD(weight), .type = FIELD_F32, AT_LEAST(0), .preset = 1},
};
static const schema layer_schema = {SCHEMA_OF(scene_file_sky, layer_fields), .check = check_sky};
static const schema_field sky_fields[] = {
    SKY_ROWS("analytic", "hdr", "room", "mix"),
    {FIELD(layer), .type = FIELD_TABLE, .table = &layer_schema, .list = true, .most = MOST_SKY_LAYERS},
};
#undef FIELD
const schema scene_file_sky_schema = {SCHEMA_OF(scene_file_sky, sky_fields), .check = check_sky};

#define FIELD(name) SCHEMA_FIELD(scene_file_trace, name)
static const schema_field trace_fields[] = {
    {FIELD(transmissive_shadows), .type = FIELD_BOOL},
    {FIELD(clamp_indirect), CLAMP_INDIRECT_FIELD},
    {FIELD(filter_glossy), FILTER_GLOSSY_FIELD},
};
#undef FIELD
const schema scene_file_trace_schema = {SCHEMA_OF(scene_file_trace, trace_fields)};
