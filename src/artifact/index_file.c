/* The index as JSON. Schema 1 is an object of "recipe" and "assets" alone. */
#include "artifact/index.h"

#include "base/json_text.h"
#include "base/label.h"

#include <stdio.h>

#define INDEX_FORMAT "kiln_bake_folder"

static bool is_place(const char *text) {
    const char *slash = strchr(text, '/');
    char outer[FILE_NAME_CAPACITY];
    snprintf(outer, sizeof outer, "%.*s", (int)strcspn(text, "/"), text);
    return strcmp(text, ".") == 0 || (is_label(outer) && (!slash || is_label(slash + 1)));
}

static digest digest_in(const json_t *text) {
    digest found = {0};
    snprintf(found.hex, sizeof found.hex, "%s", json_is_string(text) ? json_string_value(text) : "");
    return found;
}

static uint32_t count_in(const json_t *number) { return (uint32_t)json_integer_value(number); }

static bool refuse_damaged(const char *path, kiln_error *err) {
    return fail_in(err, path, "the index is damaged; delete it, and bake again");
}

static bool read_entry(bake_index *index, index_list *list, const json_t *json, const char *path, kiln_error *err) {
    const json_t *inputs = json_object_get(json, "inputs"), *hours = json_object_get(json, "anchors");
    index_entry entry = {artifact_kind_named(json_string_value(json_object_get(json, "kind"))),
                         json_string_value(json_object_get(json, "name")),
                         json_string_value(json_object_get(json, "folder")),
                         digest_in(json_object_get(json, "key")),
                         {count_in(json_object_get(inputs, "revision"))},
                         count_in(json_object_get(json, "samples")),
                         (uint32_t)json_array_size(hours),
                         .sun = json_object_get(json, "sun"),
                         .sky = json_object_get(json, "sky"),
                         .live_light = json_object_get(json, "live_light")};
    if (!entry.kind || !entry.name || !entry.place || !is_place(entry.name) || !is_place(entry.place))
        return refuse_damaged(path, err);
    for (input_part part = 0; part < INPUT_PART_COUNT; part++)
        entry.inputs.of[part] = digest_in(json_object_get(inputs, INPUT_NAMES[part]));
    float *anchors = ARENA_NEW(&index->memory, float, entry.anchor_count, err);
    for (uint32_t i = 0; anchors && i < entry.anchor_count; i++)
        anchors[i] = (float)json_number_value(json_array_get(hours, i));
    return (entry.anchors = anchors) && index_add(index, list, &entry, err);
}

static bool read_list(bake_index *index, index_list *list, const json_t *json, const char *path, kiln_error *err) {
    bool ok = json_is_array(json) || refuse_damaged(path, err);
    for (size_t i = 0; ok && i < json_array_size(json); i++)
        ok = read_entry(index, list, json_array_get(json, i), path, err);
    return ok;
}

static bool read_root(bake_index *index, const json_t *root, const char *path, kiln_error *err) {
    const char *format = json_string_value(json_object_get(root, "format")),
               *recipe = json_string_value(json_object_get(root, "recipe")),
               *assets = json_string_value(json_object_get(root, "assets"));
    if (recipe && assets &&
        !((index->recipe = arena_text(&index->memory, recipe, err)) &&
          (index->assets = arena_text(&index->memory, assets, err))))
        return false;
    if (index->recipe && json_object_size(root) == 2 && strstr(recipe, "bake.toml")) {
        index->schema = INDEX_PATHS_ONLY;
        return true;
    }
    index->is_foreign = !format || strcmp(format, INDEX_FORMAT) != 0;
    if (index->is_foreign)
        return fail_in(err, path,
                       "is not the index that Kiln keeps under this name, a JSON object with \"recipe\" and "
                       "\"assets\", so it is never replaced; move it, and bake again");
    if (count_in(json_object_get(root, "schema_version")) != INDEX_SCHEMA)
        return fail_in(err, path, "the index is of a schema that this version of Kiln does not read");
    index->schema = INDEX_SCHEMA;
    return read_list(index, &index->artifacts, json_object_get(root, "artifacts"), path, err) &&
           read_list(index, &index->unbaked, json_object_get(root, "unbaked"), path, err) &&
           read_list(index, &index->left_over, json_object_get(root, "left_over"), path, err);
}

bool index_read(bake_index *index, const char *folder, kiln_error *err) {
    *index = (bake_index){0};
    arena scratch = {0};
    const char *path = path_join(&scratch, folder, INDEX_NAME, err);
    byte_span text = {0};
    bool ok = path && (!path_exists(path) || file_read(&scratch, path, LARGEST_MANIFEST, &text, err));
    if (ok && text.size) { /* a power cut can leave it empty */
        json_t *root = json_loadb((const char *)text.data, text.size, 0, NULL);
        bool is_damaged = !root && strstr((const char *)text.data, INDEX_FORMAT);
        index->schema = is_damaged ? INDEX_SCHEMA : INDEX_ABSENT;
        ok = is_damaged ? refuse_damaged(path, err) : read_root(index, root, path, err);
        json_decref(root);
    }
    arena_release(&scratch);
    return ok;
}

static json_t *inputs_json(const artifact_inputs *inputs) {
    json_t *json = json_pack("{sI}", "revision", (json_int_t)inputs->revision);
    for (input_part part = 0; part < INPUT_PART_COUNT; part++)
        if (inputs->of[part].hex[0])
            json = json_extended(json, INPUT_NAMES[part], json_string(inputs->of[part].hex));
    return json;
}

static json_t *entry_json(const index_entry *entry) {
    json_t *json = json_pack("{ss ss ss}", "kind", entry->kind->name, "name", entry->name, "folder", entry->place);
    if (entry->key.hex[0])
        json = json_extended(json, "key", json_string(entry->key.hex));
    if (entry->inputs.revision)
        json = json_extended(json, "inputs", inputs_json(&entry->inputs));
    if (entry->samples)
        json = json_extended(json, "samples", json_integer(entry->samples));
    if (entry->anchor_count)
        json = json_extended(json, "anchors", json_floats(entry->anchors, entry->anchor_count));
    if (entry->sun)
        json = json_extended(json, "sun", json_incref(entry->sun));
    if (entry->sky)
        json = json_extended(json, "sky", json_incref(entry->sky));
    return entry->live_light ? json_extended(json, "live_light", json_incref(entry->live_light)) : json;
}

static json_t *list_json(const index_list *list) {
    json_t *json = json_array();
    for (uint32_t i = 0; i < list->count; i++)
        json = json_appended(json, entry_json(&list->items[i]));
    return json;
}

static json_t *index_json(const bake_index *index) {
    json_t *root = json_pack("{ss si}", "format", INDEX_FORMAT, "schema_version", INDEX_SCHEMA);
    json_error_t fault;
    json_t *paths = json_pack_ex(&fault, 0, "{ss? ss?}", "recipe", index->recipe, "assets", index->assets);
    if ((paths || json_error_code(&fault) != json_error_invalid_utf8) && json_object_update_new(root, paths) != 0) {
        json_decref(root);
        return NULL;
    }
    root = json_extended(root, "artifacts", list_json(&index->artifacts));
    root = json_extended(root, "unbaked", list_json(&index->unbaked));
    return json_extended(root, "left_over", list_json(&index->left_over));
}

bool index_write(const bake_index *index, const char *folder, kiln_error *err) {
    arena scratch = {0};
    json_t *root = index_json(index);
    const char *path = root || fail(err, KILN_OUT_OF_MEMORY, "out of memory for the index")
                           ? path_join(&scratch, folder, INDEX_NAME, err)
                           : NULL;
    const char *text = path ? json_text(&scratch, root, JSON_INDENT(2) | JSON_REAL_PRECISION(15), err) : NULL;
    byte_span old;
    bool ok = text && ((file_read(&scratch, path, LARGEST_MANIFEST, &old, NULL) && !strcmp((char *)old.data, text)) ||
                       file_write(path, text, strlen(text), err));
    json_decref(root);
    arena_release(&scratch);
    return ok;
}
