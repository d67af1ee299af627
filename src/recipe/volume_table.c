#include "recipe/recipe.h"

#include "artifact/probes.h"

/* A volume's folder lies beside those of the other bakers. */
static bool check_name(const volume_table *volume, const toml_value *root, kiln_error *err) {
    location where = toml_where(volume->source, "name");
    for (const char *const *name = KEYS("reflections", "props", "detail", "plates", "lightmap", "textures"); *name;
         name++)
        if (strcasecmp(*name, volume->name) == 0)
            return fail_at(err, where, "\"%s\" is the folder of another kind of artifact; pick another name", *name);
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
    kiln_probe_grid grid;
    if (!check_name(volume, ((const recipe *)context->owner)->source, err) ||
        !probe_grid_make(volume->min, volume->max, volume->spacing, &grid, err))
        return false;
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
