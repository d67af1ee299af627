#include "recipe/recipe.h"

#include "artifact/reflection.h"

/* A name may not take the folder that another reflection gets by its number. */
static bool check_label(const recipe *r, const reflection_table *table, kiln_error *err) {
    for (uint32_t i = 0; !table->name && i < r->reflection.count; i++) {
        const reflection_table *other = &r->reflection.items[i];
        if (other->name && strcasecmp(other->name, table->label) == 0)
            return fail_at(err, toml_where(other->source, "name"),
                           "\"%s\" is also the folder of the unnamed reflection on line %u, \"%s\"; pick another name",
                           other->name, table->source->where.line, table->label);
    }
    return true;
}

static bool check_reflection(void *value, const schema_context *context, kiln_error *err) {
    const recipe *r = context->owner;
    reflection_table *table = value;
    table->label =
        table->name ? table->name : arena_format(context->memory, err, "reflection-%03td", table - r->reflection.items);
    return table->label && check_label(r, table, err) && reflection_box_check(&table->record, err);
}

#define FIELD(name) SCHEMA_FIELD(reflection_table, name)
#define RECORD(name) .key = #name, .offset = offsetof(reflection_table, record.name), .type = FIELD_F32
static const schema_field reflection_fields[] = {
    {FIELD(name), .type = FIELD_LABEL, .help = "a label, which names the reflection's folder"},
    {RECORD(position), .count = 3, .required = true, .help = "the point that the cube is captured from"},
    {RECORD(min), .count = 3, .required = true, .help = "the low corner of the box where the cube applies"},
    {RECORD(max), .count = 3, .required = true, .help = "the high corner of the box where the cube applies"},
    {FIELD(resolution), .type = FIELD_U32, RANGE(LEAST_CUBE_RESOLUTION, MOST_CUBE_RESOLUTION), .power_of_two = true,
     .preset = 256, .help = "the texels along a face"},
    {FIELD(anchors), HOURS_FIELD, .not_empty = true, .help = "hours that replace the recipe's"},
    {RECORD(fade), AT_LEAST(0), .preset = 0.25, .help = "the width of the seam inside the box, in metres"},
    {RECORD(priority), .help = "raises the cube's weight where boxes overlap"},
};
#undef RECORD
#undef FIELD
const schema reflection_schema = {SCHEMA_OF(reflection_table, reflection_fields), .check = check_reflection};
