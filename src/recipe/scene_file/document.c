#include "recipe/scene_file/document.h"

#include "base/file.h"
#include "base/report.h"
#include "recipe/recipe.h"

enum { NEWEST_FORMAT = 1 };

/* Entries are read one by one afterwards, since a placement may change them. */
typedef LIST_OF(const toml_value *) raw_list;

typedef struct scene_file {
    const toml_value *source;
    uint32_t format;
    text_list include, materials;
    const char *fallback;
    raw_list entries[ENTRY_KIND_COUNT];
    scene_file_settings settings;
} scene_file;

#define FIELD(name) SCHEMA_FIELD(scene_file, name)
#define ENTRIES(name, kind) .key = #name, .offset = offsetof(scene_file, entries[kind]), .type = FIELD_RAW
#define SETTING(name) .key = #name, .offset = offsetof(scene_file, settings.name), .type = FIELD_TABLE
static const schema_field file_fields[] = {
    {FIELD(format), .type = FIELD_U32},
    {FIELD(include), .type = FIELD_TEXT, .list = true},
    {FIELD(materials), .type = FIELD_TEXT, .list = true},
    {FIELD(fallback), .type = FIELD_TEXT},
    {ENTRIES(mesh, ENTRY_MESH), .keyed = true},
    {ENTRIES(content, ENTRY_CONTENT), .keyed = true},
    {ENTRIES(text, ENTRY_TEXT), .keyed = true},
    {ENTRIES(object, ENTRY_OBJECT), .list = true},
    {ENTRIES(light, ENTRY_LIGHT), .list = true},
    {ENTRIES(emitter, ENTRY_EMITTER), .list = true},
    {ENTRIES(mover, ENTRY_MOVER), .list = true},
    {ENTRIES(tiles, ENTRY_TILES), .list = true},
    {SETTING(sun), .table = &scene_file_sun_schema},
    {SETTING(sky), .table = &scene_file_sky_schema},
    {SETTING(camera), .table = &scene_file_camera_schema},
    {SETTING(trace), .table = &scene_file_trace_schema},
    /* For the live renderer alone. */
    {.key = "haze", .type = FIELD_IGNORED},
    {.key = "finish", .type = FIELD_IGNORED},
    {.key = "physics", .type = FIELD_IGNORED},
    {.key = "plates", .type = FIELD_IGNORED},
    {.key = "sound", .type = FIELD_IGNORED},
    {.key = "rig", .type = FIELD_IGNORED},
    {.key = "body", .type = FIELD_IGNORED},
    {.key = "authoring", .type = FIELD_IGNORED},
};
#undef FIELD
static const schema scene_file_schema = {SCHEMA_OF(scene_file, file_fields)};

static const char *const SINGLE_KEYS[] = {"fallback", "sun",    "sky",     "camera", "trace",
                                          "haze",     "finish", "physics", "plates", NULL};

typedef struct merged_file {
    const char *real_path;
    bool finished;
} merged_file;

typedef struct merge {
    document_reader *reader;
    document *into;
    bool is_prefab;
    uint32_t file_count;
    merged_file *files;
    const toml_value *singles[COUNT_OF(SINGLE_KEYS)];
} merge;

bool document_spend(document_reader *reader, size_t entries, location where) {
    reader->spent += entries;
    return reader->spent <= MOST_SCENE_FILE_ENTRIES ||
           fail_at(reader->err, where, "with its prefabs and tiles placed, the scene has more than %d entries",
                   MOST_SCENE_FILE_ENTRIES);
}

/* Counts the file, and returns its resolved path. */
static const char *admit_file(document_reader *reader, const char *path, location named_at) {
    if (++reader->file_count > MOST_SCENE_FILE_FILES)
        fail_at(reader->err, named_at, "the scene reads more than %d files", MOST_SCENE_FILE_FILES);
    else if (require_file(path, named_at, reader->err))
        return path_resolve(reader->memory, path, reader->err);
    return NULL;
}

/* Where the project's root lies above the assets folder, the narrower of the two holds. */
static bool choose_paths(const document_reader *reader, const char *path, const toml_value *tree,
                         scene_file_paths *paths) {
    const toml_value *format = toml_find(tree, "format");
    if (!tree->count) /* as a failed export leaves it; the plate would be replaced by a black one */
        return fail_in(reader->err, path, "the file is empty; a scene or prefab begins with \"format = 1\"");
    if (format && format->number > NEWEST_FORMAT)
        return fail_at(reader->err, format->where, "format %g is newer than this version reads (%d)", format->number,
                       NEWEST_FORMAT);
    if (!format || format->number == 0) {
        report(reader->callbacks, KILN_MESSAGE_WARNING,
               "%s: without \"format = 1\" it is read as format 0, whose paths are relative to the file itself", path);
        *paths = (scene_file_paths){0, path_parent(reader->memory, path, reader->err), reader->assets};
        return paths->base != NULL;
    }
    const char *root = path_resolve(reader->memory, reader->root, reader->err);
    const char *assets = root ? path_resolve(reader->memory, reader->assets, reader->err) : NULL;
    bool is_fenced_in = assets && !path_is_inside(root, assets);
    *paths = (scene_file_paths){1, reader->root, is_fenced_in ? reader->assets : reader->root, is_fenced_in};
    return assets != NULL;
}

static bool add_library(document_reader *reader, const scene_file_paths *paths, const toml_value *name) {
    const char *path = scene_file_path(reader->memory, paths, name->text, name->where, reader->err);
    const char *real = path ? path_resolve(reader->memory, path, reader->err) : NULL;
    if (!real)
        return false;
    for (uint32_t i = 0; i < reader->library_count; i++)
        if (strcmp(reader->library_paths[i], real) == 0)
            return true;
    uint32_t count = reader->library_count;
    if (!admit_file(reader, path, name->where) ||
        !ARENA_APPEND(reader->memory, reader->library_paths, count, reader->err) ||
        !ARENA_APPEND(reader->memory, reader->libraries, reader->library_count, reader->err))
        return false;
    reader->library_paths[count - 1] = real;
    return (reader->libraries[count - 1] = library_load(reader->memory, path, reader->err)) != NULL;
}

static bool merge_settings(merge *m, const scene_file *file) {
    kiln_error *err = m->reader->err;
    if (m->is_prefab)
        return refuse_keys(file->source, SINGLE_KEYS, "a prefab", err) &&
               refuse_keys(file->source, KEYS("tiles"), "a prefab", err);
    for (size_t i = 0; SINGLE_KEYS[i]; i++) {
        const toml_value *given = toml_find(file->source, SINGLE_KEYS[i]), *earlier = m->singles[i];
        if (given && earlier)
            return fail_at(err, given->where, "is already given at %s:%u; only one file of a scene may hold it",
                           earlier->where.file, earlier->where.line);
        if (given)
            m->singles[i] = given;
    }
    scene_file_settings *all = &m->into->settings;
    if (!all->fallback)
        all->fallback = toml_find(file->source, "fallback");
    if (!all->sun.source)
        all->sun = file->settings.sun;
    if (!all->sky.source)
        all->sky = file->settings.sky;
    if (!all->camera.source)
        all->camera = file->settings.camera;
    if (!all->trace.source)
        all->trace = file->settings.trace;
    return true;
}

static bool merge_entries(merge *m, const scene_file *file, const scene_file_paths *paths) {
    document_reader *reader = m->reader;
    for (int kind = 0; kind < ENTRY_KIND_COUNT; kind++)
        for (uint32_t i = 0; i < file->entries[kind].count; i++) {
            scene_file_entry read = {.kind = kind, .source = file->entries[kind].items[i], .paths = paths};
            if ((m->is_prefab && !document_spend(reader, 1, read.source->where)) ||
                !entry_read(&read, reader->memory, reader->err) ||
                !catalog_add(&m->into->entries, &read, reader->memory, reader->err))
                return false;
        }
    return true;
}

static bool check_brackets(const toml_value *tree, kiln_error *err) {
    for (const entry_type *type = ENTRY_TYPES; type < ENTRY_TYPES + ENTRY_KIND_COUNT; type++) {
        const toml_value *given = toml_find(tree, type->key);
        if (given && given->type != (type->keyed ? TOML_TABLE : TOML_ARRAY))
            return type->keyed ? fail_at(err, given->where, "write each one as [%s.<name>]", type->key)
                               : fail_at(err, given->where, "write each one as [[%s]], with a name", type->key);
    }
    return true;
}

static bool merge_file(merge *m, const char *path, location named_at, uint32_t depth);

static bool merge_contents(merge *m, const char *path, uint32_t depth) {
    document_reader *reader = m->reader;
    const toml_value *tree = toml_load(reader->memory, path, reader->err);
    scene_file_paths *paths = tree ? ARENA_NEW(reader->memory, scene_file_paths, 1, reader->err) : NULL;
    scene_file file = {0};
    if (!paths || !choose_paths(reader, path, tree, paths) || !check_brackets(tree, reader->err) ||
        !schema_read(&scene_file_schema, tree, &file, reader->memory, paths, reader->err) ||
        (paths->format && !refuse_keys(tree, KEYS("body"), "format 1, where a body is [object.body],", reader->err)))
        return false;
    for (uint32_t i = 0; i < file.include.count; i++) {
        location where = file.include.source->items[i].where;
        const char *included = scene_file_path(reader->memory, paths, file.include.items[i], where, reader->err);
        if (!included || !merge_file(m, included, where, depth + 1))
            return false;
    }
    for (uint32_t i = 0; i < file.materials.count; i++)
        if (!add_library(reader, paths, &file.materials.source->items[i]))
            return false;
    return merge_settings(m, &file) && merge_entries(m, &file, paths);
}

static bool merge_file(merge *m, const char *path, location named_at, uint32_t depth) {
    document_reader *reader = m->reader;
    if (depth > DEEPEST_NESTING)
        return fail_at(reader->err, named_at, "includes are nested more than %d deep", DEEPEST_NESTING);
    const char *real = admit_file(reader, path, named_at);
    if (!real)
        return false;
    for (uint32_t i = 0; i < m->file_count; i++)
        if (strcmp(m->files[i].real_path, real) == 0)
            return m->files[i].finished || fail_at(reader->err, named_at, "%s would include itself", path);
    uint32_t place = m->file_count;
    if (!ARENA_APPEND(reader->memory, m->files, m->file_count, reader->err))
        return false;
    m->files[place].real_path = real;
    bool ok = merge_contents(m, path, depth);
    m->files[place].finished = true;
    return ok;
}

static const document *read_document(document_reader *reader, const char *path, location named_at, bool is_prefab) {
    merge m = {reader, ARENA_NEW(reader->memory, document, 1, reader->err), is_prefab};
    if (!m.into || !merge_file(&m, path, named_at, 0) || !catalog_index(&m.into->entries, reader->memory, reader->err))
        return NULL;
    m.into->path = path;
    m.into->real_path = m.files[0].real_path;
    return m.into;
}

const document *document_read_scene(document_reader *reader, const char *path, location named_at) {
    return read_document(reader, path, named_at, false);
}

const document *document_read_prefab(document_reader *reader, const char *path, location named_at) {
    const char *real = path_resolve(reader->memory, path, reader->err);
    if (!real)
        return NULL;
    for (uint32_t i = 0; i < reader->prefab_count; i++)
        if (strcmp(reader->prefabs[i]->real_path, real) == 0)
            return reader->prefabs[i];
    const document *prefab = read_document(reader, path, named_at, true);
    const document **slot =
        prefab ? ARENA_APPEND(reader->memory, reader->prefabs, reader->prefab_count, reader->err) : NULL;
    return slot ? *slot = prefab : NULL;
}
