#include "recipe/recipe.h"

#include "artifact/texture.h"

static bool check_texture(void *value, const schema_context *context, kiln_error *err) {
    texture_table *table = value;
    if (table->params && table->params->type != TOML_TABLE)
        return fail_at(err, table->params->where, "expected a table, such as params = { Kd = 0.8 }");
    location where = toml_where(table->source, "shader");
    table->shader_is_file = strpbrk(table->shader, "./\\") != NULL;
    if (!table->shader_is_file)
        return true;
    if (!has_extension(table->shader, ".sl"))
        return fail_at(err, where, "expected a .sl file or the name of a standard shader, found \"%s\"", table->shader);
    return (check_asset_path(&table->shader, context, err) && require_file(table->shader, where, err)) ||
           error_locate(err, where);
}

#define FIELD(name) SCHEMA_FIELD(texture_table, name)
static const schema_field texture_fields[] = {
    {FIELD(name), .type = FIELD_LABEL, .required = true, .help = "a label, which names the texture's folder"},
    {FIELD(node), .type = FIELD_TEXT, .required = true, .not_empty = true,
     .help = "a node of the scene, taken with its descendants"},
    {FIELD(shader), .type = FIELD_TEXT, .required = true, .not_empty = true,
     .help = "a surface shader, such as shader = \"wear.sl\""},
    {FIELD(params), .alias = "parameters", .type = FIELD_RAW, .help = "values for the shader's parameters"},
    {FIELD(size), .type = FIELD_U32, .count = 2, .or_single = true, RANGE(1, LARGEST_TEXTURE_SIDE), .preset = 1024,
     .help = "texels across and down"},
    {FIELD(padding), .type = FIELD_U32, RANGE(0, MOST_TEXTURE_PADDING), .preset = 4,
     .help = "texels that each island spreads by"},
    {FIELD(uv_set), .type = FIELD_U32, RANGE(0, 1), .help = "0 for TEXCOORD_0, 1 for TEXCOORD_1"},
    {FIELD(supersample), .type = FIELD_U32, RANGE(1, 4), .preset = 2,
     .help = "shading points along each side of a texel"},
    {FIELD(bias), .type = FIELD_F32, RANGE(0, 1e6), .preset = 0.001,
     .help = "the metres within which a ray ignores hits"},
    {.key = "png",
     .offset = offsetof(texture_table, png_is_srgb),
     .type = FIELD_ENUM,
     WORDS("linear", "srgb"),
     .help = "how the PNG file encodes colour"},
    {FIELD(anchors), HOURS_FIELD, .help = "hours that replace the recipe's"},
};
#undef FIELD
const schema texture_schema = {SCHEMA_OF(texture_table, texture_fields), .check = check_texture};
