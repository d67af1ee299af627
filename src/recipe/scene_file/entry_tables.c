#include "recipe/scene_file/entry_tables.h"

#include "recipe/sun_table.h"

#include <string.h>

/* Every entry takes these. An id is checked where the entry gets its name. */
#define IGNORED(name)                                                                                                  \
    { .key = #name, .type = FIELD_IGNORED }
#define ID_AND_AUTHORING IGNORED(id), IGNORED(authoring)
#define NAME_ROW                                                                                                       \
    { FIELD(name), .type = FIELD_TEXT, .required = true, .not_empty = true }
#define PATH_FIELD .type = FIELD_TEXT, .required = true, .check = check_scene_file_path
#define POINT_FIELD .type = FIELD_F64, .count = 3
#define SHADOW_FIELD .type = FIELD_ENUM, WORDS("cast", "only", "none")
#define CLIP_FIELD .type = FIELD_F32, .count = 4, .list = true, .most = MOST_CLIP_PLANES

bool is_entry_id(const char *text) { return strspn(text, "0123456789abcdefghjkmnpqrstvwxyz") == 10 && !text[10]; }

#define FIELD(name) SCHEMA_FIELD(node_override, name)
static const schema_field node_fields[] = {
    {FIELD(material), .type = FIELD_TEXT},
    {FIELD(hidden), .type = FIELD_BOOL},
    {FIELD(shadow), SHADOW_FIELD},
    {FIELD(two_sided), .type = FIELD_BOOL},
};
#undef FIELD
static const schema node_schema = {SCHEMA_OF(node_override, node_fields)};

#define FIELD(name) SCHEMA_FIELD(mesh_entry, name)
static const schema_field mesh_fields[] = {
    {FIELD(file), PATH_FIELD, .help = "a .gltf or .glb"},
    {FIELD(node), .type = FIELD_TEXT, .not_empty = true},
    {FIELD(nodes), .type = FIELD_TABLE, .table = &node_schema, .keyed = true},
    ID_AND_AUTHORING,
};
#undef FIELD
static const schema mesh_schema = {SCHEMA_OF(mesh_entry, mesh_fields)};

static const schema_field content_fields[] = {
    {SCHEMA_FIELD(content_entry, image), PATH_FIELD, .help = "a PNG"},
    ID_AND_AUTHORING,
};
static const schema content_schema = {SCHEMA_OF(content_entry, content_fields)};

static bool check_placement(const object_entry *object, kiln_error *err) {
    if (object->set && object->set->type != TOML_TABLE)
        return fail_at(err, object->set->where, "expected a table of \"<entry>.<key>\" = value");
    return refuse_keys(object->source,
                       KEYS("mesh", "material", "materials", "shadow", "two_sided", "clip", "content", "pick",
                            "alpha_cutoff", "face_camera", "body", "character", "trigger", "animation"),
                       "a prefab's placement", err);
}

/* In format 0, an integer `id` is the pick. */
static bool settle_pick(object_entry *object, kiln_error *err) {
    object->has_pick = toml_find(object->source, "pick") != NULL;
    if (!object->id || object->id->type != TOML_INTEGER)
        return true;
    if (object->has_pick || object->id->integer < 0 || object->id->integer > UINT32_MAX)
        return fail_at(err, object->id->where, "an integer id is the pick: give one of them, from 0 to %u", UINT32_MAX);
    object->has_pick = true;
    object->pick = (uint32_t)object->id->integer;
    return true;
}

static bool check_object(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    object_entry *object = value;
    const toml_value *table = object->source;
    if (object->scale.x == 0 || object->scale.y == 0 || object->scale.z == 0)
        return fail_at(err, toml_where(table, "scale"), "a scale of 0 flattens the object; use hidden = true instead");
    if (object->prefab)
        return check_placement(object, err);
    if (!object->mesh)
        return fail_at(err, table->where, "an object needs the key \"mesh\" or \"prefab\"");
    if (toml_find(table, "dynamic") && !object->dynamic &&
        (toml_find(table, "character") || toml_find(table, "animation")))
        return fail_at(err, toml_where(table, "dynamic"), "a character or an animated object is always dynamic");
    return refuse_keys(table, KEYS("set"), "an object without a prefab", err) && settle_pick(object, err);
}

#define FIELD(name) SCHEMA_FIELD(object_entry, name)
static const schema_field object_fields[] = {
    NAME_ROW,
    {FIELD(id), .type = FIELD_RAW},
    {FIELD(mesh), .type = FIELD_TEXT},
    {FIELD(prefab), .type = FIELD_TEXT},
    {FIELD(set), .type = FIELD_RAW},
    {FIELD(at), POINT_FIELD},
    {FIELD(rotate), POINT_FIELD},
    {FIELD(scale), POINT_FIELD, .or_single = true, .preset = 1},
    {FIELD(parent), .type = FIELD_TEXT},
    {FIELD(material), .type = FIELD_TEXT},
    {FIELD(materials), .type = FIELD_TEXT, .keyed = true},
    {FIELD(shadow), SHADOW_FIELD},
    {FIELD(two_sided), .type = FIELD_BOOL},
    {FIELD(hidden), .type = FIELD_BOOL},
    {FIELD(clip), CLIP_FIELD},
    {FIELD(content), .type = FIELD_TEXT},
    {FIELD(pick), .type = FIELD_U32},
    {FIELD(alpha_cutoff), .type = FIELD_F32, RANGE(0, 1), .preset = 0.5},
    {FIELD(face_camera), .type = FIELD_BOOL},
    {FIELD(dynamic), .type = FIELD_BOOL},
    IGNORED(body),
    IGNORED(character),
    IGNORED(trigger),
    IGNORED(animation),
    IGNORED(authoring),
};
#undef FIELD
static const schema object_schema = {SCHEMA_OF(object_entry, object_fields), .check = check_object};

static bool check_text_length(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    size_t length = strlen(*(const char **)value);
    return length <= LONGEST_TEXT_BYTES ||
           fail(err, KILN_BAD_INPUT, "the text has %zu bytes; the limit is %d", length, LONGEST_TEXT_BYTES);
}

#define FIELD(name) SCHEMA_FIELD(text_entry, name)
static const schema_field text_fields[] = {
    {FIELD(text), .type = FIELD_TEXT, .required = true, .check = check_text_length},
    {FIELD(font), PATH_FIELD, .help = "a .ttf or .otf"},
    {FIELD(size), .type = FIELD_F64, ABOVE(0), .required = true, .help = "metres per em"},
    {FIELD(color), .type = FIELD_F32, .count = 4, AT_LEAST(0), .preset = 1},
    {FIELD(at), POINT_FIELD},
    {FIELD(rotate), POINT_FIELD},
    {FIELD(lit), .type = FIELD_BOOL},
    {FIELD(dynamic), .type = FIELD_BOOL},
    ID_AND_AUTHORING,
};
#undef FIELD
static const schema text_schema = {SCHEMA_OF(text_entry, text_fields)};

#define FIELD(name) SCHEMA_FIELD(light_entry, name)
#define GLOW_ROWS                                                                                                      \
    NAME_ROW, {FIELD(position), POINT_FIELD, .required = true},                                                        \
        {FIELD(color), .type = FIELD_F32, .count = 3, AT_LEAST(0), .preset = 1},                                       \
        {FIELD(intensity), .type = FIELD_F32, AT_LEAST(0), .required = true, .help = "the irradiance at 1 m"},         \
        ID_AND_AUTHORING
static const schema_field light_fields[] = {
    GLOW_ROWS,
    {FIELD(radius), .type = FIELD_F32, AT_LEAST(0)},
    {FIELD(range), .type = FIELD_F32, ABOVE(0), .preset = 10},
    {FIELD(shadow), .type = FIELD_BOOL, .preset = true},
};
static const schema_field emitter_fields[] = {
    GLOW_ROWS,
    {FIELD(radius), .type = FIELD_F32, ABOVE(0), .required = true, .help = "of the glowing sphere"},
};
#undef FIELD
static const schema light_schema = {SCHEMA_OF(light_entry, light_fields)};
static const schema sphere_schema = {SCHEMA_OF(light_entry, emitter_fields)};

static bool check_mover(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const mover_entry *mover = value;
    return mover->kind == MOVER_TURN || refuse_keys(mover->source, KEYS("pivot"), "kind = \"slide\"", err);
}

#define FIELD(name) SCHEMA_FIELD(mover_entry, name)
static const schema_field mover_fields[] = {
    NAME_ROW,
    {FIELD(objects), .type = FIELD_TEXT, .list = true, .required = true, .not_empty = true},
    {FIELD(kind), .type = FIELD_ENUM, WORDS("turn", "slide"), .required = true, .help = "\"turn\" or \"slide\""},
    {FIELD(axis), .type = FIELD_F32, .count = 3, .required = true, .check = check_direction},
    {FIELD(travel), .type = FIELD_F64, .count = 2, .required = true, .help = "[from, to], in degrees or metres"},
    {FIELD(pivot), POINT_FIELD},
    {FIELD(period), .type = FIELD_F64, ABOVE(0), .preset = 4},
    {FIELD(offset), .type = FIELD_F64},
    {FIELD(motion), .type = FIELD_ENUM, WORDS("swing", "loop", "once")},
    {FIELD(clip), CLIP_FIELD},
    ID_AND_AUTHORING,
};
#undef FIELD
static const schema mover_schema = {SCHEMA_OF(mover_entry, mover_fields), .check = check_mover};

static const schema_field cell_fields[] = {
    {SCHEMA_FIELD(tile_cell, at), .type = FIELD_I32, .count = 2, .required = true, .help = "[i, j]"},
    {SCHEMA_FIELD(tile_cell, tile), .type = FIELD_TEXT, .required = true, .help = "a key of the palette"},
};
static const schema cell_schema = {SCHEMA_OF(tile_cell, cell_fields)};

static bool check_tiles(void *value, const schema_context *context, kiln_error *err) {
    (void)context;
    const tiles_entry *tiles = value;
    return !tiles->rows.source || refuse_keys(tiles->source, KEYS("cells"), "a layer with rows", err);
}

#define FIELD(name) SCHEMA_FIELD(tiles_entry, name)
static const schema_field tiles_fields[] = {
    NAME_ROW,
    {FIELD(cell), .type = FIELD_F64, .count = 2, .or_single = true, ABOVE(0), .preset = 1},
    {FIELD(origin), POINT_FIELD},
    {FIELD(plane), .type = FIELD_ENUM, WORDS("xy", "xz", "yz")},
    {FIELD(palette), .type = FIELD_TEXT, .keyed = true},
    {FIELD(rows), .type = FIELD_TEXT, .list = true},
    {FIELD(cells), .type = FIELD_TABLE, .table = &cell_schema, .list = true},
    ID_AND_AUTHORING,
};
#undef FIELD
static const schema tiles_schema = {SCHEMA_OF(tiles_entry, tiles_fields), .check = check_tiles};

const entry_type ENTRY_TYPES[ENTRY_KIND_COUNT] = {
    [ENTRY_OBJECT] = {"object", false, &object_schema},   [ENTRY_MESH] = {"mesh", true, &mesh_schema},
    [ENTRY_CONTENT] = {"content", true, &content_schema}, [ENTRY_TEXT] = {"text", true, &text_schema},
    [ENTRY_LIGHT] = {"light", false, &light_schema},      [ENTRY_EMITTER] = {"emitter", false, &sphere_schema},
    [ENTRY_MOVER] = {"mover", false, &mover_schema},      [ENTRY_TILES] = {"tiles", false, &tiles_schema},
};
