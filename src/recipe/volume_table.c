#include "recipe/recipe.h"

#include "artifact/probes.h"
#include "base/vec3_array.h"

/* A volume's folder lies beside those of the other bakers. */
static bool check_name(const volume_table *volume, const toml_value *root, kiln_error *err) {
    location where = toml_where(volume->source, "name");
    for (const char *const *name = KEYS("reflections", "props", "detail", "plates", "lightmap", "textures"); *name;
         name++)
        if (strcasecmp(*name, volume->name) == 0)
            return fail_at(
                err, where,
                "\"%s\" would take \"%s\", which is the folder of another kind of artifact; pick another name",
                volume->name, *name);
    const toml_value *reflections = toml_find(root, "reflection");
    for (uint32_t i = 0; reflections && i < reflections->count; i++) {
        const toml_value *name = toml_find(&reflections->items[i], "name");
        if (name && strcmp(name->text, volume->name) == 0)
            return fail_at(err, where, "\"%s\" is also the name of the reflection on line %u; each must be unique",
                           volume->name, name->where.line);
    }
    return true;
}

static bool check_adaptive(volume_table *volume, kiln_error *err) {
    if (volume->has_box && !require_keys(volume->source, KEYS("min", "max"), "a volume's box", err))
        return false;
    for (uint32_t axis = 0; volume->has_box && axis < 3; axis++)
        if (!(v3_axis(volume->max, axis) > v3_axis(volume->min, axis)))
            return fail_at(err, toml_where(volume->source, "max"), "on %c, max (%g) must be above min (%g)",
                           "xyz"[axis], v3_axis(volume->max, axis), v3_axis(volume->min, axis));
    return true;
}

static bool check_dense(volume_table *volume, kiln_error *err) {
    if (!require_keys(volume->source, KEYS("min", "max"), "a volume with a spacing", err) ||
        !refuse_keys(volume->source, KEYS("budget", "metre"), "a volume with a spacing", err))
        return false;
    double min[3], max[3];
    for (int axis = 0; axis < 3; axis++) {
        min[axis] = toml_find(volume->source, "min")->items[axis].number;
        max[axis] = toml_find(volume->source, "max")->items[axis].number;
    }
    kiln_probe_grid grid;
    if (!probe_grid_fit(min, max, toml_find(volume->source, "spacing")->number, &grid, err))
        return false;
    volume->min = v3_from(grid.min);
    volume->max = v3_from(grid.max);
    volume->spacing = grid.spacing;
    memcpy(volume->dims, grid.dims, sizeof volume->dims);
    return true;
}

static bool check_volume(void *value, const schema_context *context, kiln_error *err) {
    volume_table *volume = value;
    volume->has_box = toml_find(volume->source, "min") || toml_find(volume->source, "max");
    return check_name(volume, ((const recipe *)context->owner)->source, err) &&
           (volume->spacing > 0 ? check_dense : check_adaptive)(volume, err);
}

#define FIELD(name) SCHEMA_FIELD(volume_table, name)
static const schema_field volume_fields[] = {
    {FIELD(name), .type = FIELD_LABEL, .required = true, .help = "a label, which names the volume's folder"},
    {FIELD(min), .type = FIELD_F32, .count = 3, .help = "the low corner of the volume's box"},
    {FIELD(max), .type = FIELD_F32, .count = 3, .help = "the high corner of the volume's box"},
    {FIELD(spacing), .type = FIELD_F32, ABOVE(0), .help = "the metres between the probes of a dense volume"},
    {FIELD(budget), .type = FIELD_F64, RANGE(1e4, 4e9), .help = "the most bytes that an adaptive volume may take",
     .text_hint = "write a number of bytes, such as 8_000_000"},
    {FIELD(metre), .type = FIELD_F32, RANGE(1e-3, 1e6), .help = "how many of the model's units make a metre"},
};
#undef FIELD
const schema volume_schema = {SCHEMA_OF(volume_table, volume_fields), .check = check_volume};
