#include "recipe/recipe.h"

#include "artifact/prop.h"

static bool check_prop(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const prop_table *table = value;
    if (!table->node == !table->file)
        return fail(err, KILN_BAD_INPUT, "a prop needs either \"node\" or \"file\", and this one has %s",
                    table->node ? "both" : "neither");
    return prop_atlas_check(table->frames_per_side, table->atlas_size, err) ||
           error_locate(err, toml_where(table->source, "atlas_size"));
}

#define FIELD(name) SCHEMA_FIELD(prop_table, name)
static const schema_field prop_fields[] = {
    {FIELD(name), .type = FIELD_LABEL, .required = true, .help = "a label, which names the prop's folder"},
    {FIELD(node), .type = FIELD_TEXT, .not_empty = true, .help = "a node of the scene, taken with its descendants"},
    {FIELD(file), .type = FIELD_TEXT, .check = check_model_path, .help = "a .gltf or .glb file, taken whole"},
    {FIELD(frames_per_side), .type = FIELD_U32, RANGE(LEAST_PROP_FRAMES, MOST_PROP_FRAMES), .required = true,
     .help = "the views along the atlas, such as frames_per_side = 8"},
    {FIELD(atlas_size), .type = FIELD_U32, RANGE(LEAST_PROP_ATLAS, MOST_PROP_ATLAS), .required = true,
     .help = "the texels along the atlas, such as atlas_size = 2048"},
    {FIELD(hemisphere), .type = FIELD_BOOL, .help = "views from above only"},
    {FIELD(anchors), HOURS_FIELD, .help = "hours that replace the recipe's"},
};
#undef FIELD
const schema prop_schema = {SCHEMA_OF(prop_table, prop_fields), .check = check_prop};
