#include "recipe/detail_table.h"

#include "artifact/detail_layout.h"

bool detail_padding_fits(const detail_table *table, uint32_t size, const char *node, kiln_error *err) {
    location where = toml_where(table->source, "padding");
    if (table->padding <= size / 4)
        return true;
    if (!node)
        return fail_at(err, where, "may not exceed a quarter of size, which is %u", size);
    return fail_at(err, where,
                   "may not exceed a quarter of a map's size, and \"%s\" has a size of %u; lower it, or give that node "
                   "more in [detail.sizes]",
                   node, size);
}

static bool check_detail(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const detail_table *table = value;
    bool ok = detail_padding_fits(table, table->size, NULL, err);
    for (uint32_t i = 0; ok && i < table->sizes.count; i++)
        ok = detail_padding_fits(table, table->sizes.items[i], table->sizes.source->items[i].name, err);
    return ok;
}

static bool check_view(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const detail_view *view = value;
    float distance = v3_length(dvec3_relative(view->target, view->position));
    return (distance > 0 && isfinite(distance)) ||
           fail_at(err, toml_where(view->source, "target"), "must differ from position, by a finite distance");
}

#define FIELD(name) SCHEMA_FIELD(detail_view, name)
static const schema_field view_fields[] = {
    {FIELD(position), .type = FIELD_F64, .count = 3, .required = true, .help = "where the camera is"},
    {FIELD(target), .type = FIELD_F64, .count = 3, .required = true, .help = "the point that it looks at"},
    {FIELD(fov_y_deg), .type = FIELD_F32, BETWEEN(0, 180), .required = true, .help = "the vertical field of view"},
    {FIELD(shift), .type = FIELD_F32, .count = 2},
    {FIELD(width), .type = FIELD_U32, AT_LEAST(1), .preset = 3840},
    {FIELD(height), .type = FIELD_U32, AT_LEAST(1), .preset = 2160},
};
#undef FIELD
static const schema view_schema = {SCHEMA_OF(detail_view, view_fields), .check = check_view};

#define FIELD(name) SCHEMA_FIELD(detail_table, name)
#define SIDE(largest) .type = FIELD_U32, RANGE(DETAIL_SMALLEST_MAP, largest), .power_of_two = true
static const schema_field detail_fields[] = {
    {FIELD(size), SIDE(DETAIL_LARGEST_MAP), .preset = 1024},  {FIELD(padding), .type = FIELD_U32, .preset = 8},
    {FIELD(page), SIDE(DETAIL_LARGEST_PAGE), .preset = 2048}, {FIELD(parts), .type = FIELD_TEXT, .list = true},
    {FIELD(dynamic_nodes), .type = FIELD_TEXT, .list = true}, {FIELD(view), .type = FIELD_TABLE, .table = &view_schema},
    {FIELD(sizes), SIDE(DETAIL_LARGEST_MAP), .keyed = true},
};
#undef SIDE
#undef FIELD
const schema detail_schema = {SCHEMA_OF(detail_table, detail_fields), .check = check_detail};
