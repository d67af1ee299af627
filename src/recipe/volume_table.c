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

static bool check_volume(void *value, const schema_context *context, kiln_error *err) {
    volume_table *volume = value;
    double min[3], max[3];
    for (int axis = 0; axis < 3; axis++) {
        min[axis] = toml_find(volume->source, "min")->items[axis].number;
        max[axis] = toml_find(volume->source, "max")->items[axis].number;
    }
    kiln_probe_grid grid;
    if (!check_name(volume, ((const recipe *)context->owner)->source, err) ||
        !probe_grid_fit(min, max, toml_find(volume->source, "spacing")->number, &grid, err))
        return false;
    volume->min = v3_from(grid.min);
    volume->max = v3_from(grid.max);
    volume->spacing = grid.spacing;
    memcpy(volume->dims, grid.dims, sizeof volume->dims);
    return true;
}

#define FIELD(name) SCHEMA_FIELD(volume_table, name), .required = true
static const schema_field volume_fields[] = {
    {FIELD(name), .type = FIELD_LABEL, .help = "a label, which names the volume's folder"},
    {FIELD(min), .type = FIELD_F32, .count = 3, .help = "the first probe's position"},
    {FIELD(max), .type = FIELD_F32, .count = 3, .help = "the last probe's position"},
    {FIELD(spacing), .type = FIELD_F32, ABOVE(0), .help = "the metres between probes"},
};
#undef FIELD
const schema volume_schema = {SCHEMA_OF(volume_table, volume_fields), .check = check_volume};
