/* The manifest as Rust constants, for the end of kiln.rs. */
#include "export/engines/bevy_tables.h"

#include <stdio.h>
#include <stdlib.h>

/* A member of a manifest entry, and how it becomes the field of that name. */
typedef struct rust_field {
    const char *key;
    enum { AS_JSON, AS_FLOATS, AS_TIMELINE, AS_PAGES, AS_ROWS, AS_GROUP } form;
    const struct rust_struct *type; /* of each row, or of a group of the entry's own members */
} rust_field;

typedef struct rust_struct {
    const char *name;
    rust_field fields[7];
} rust_struct;

static const rust_struct BOUNDS = {"Bounds", {{"center", AS_FLOATS}, {"size", AS_FLOATS}}};
static const rust_struct VOLUME = {"Volume", {{"bounds", AS_GROUP, &BOUNDS}, {"resolution"}, {"voxels", AS_TIMELINE}}};
static const rust_struct REFLECTION = {"Reflection",
                                       {{"bounds", AS_GROUP, &BOUNDS},
                                        {"fade", AS_FLOATS},
                                        {"diffuse", AS_TIMELINE},
                                        {"specular", AS_TIMELINE},
                                        {"distant_diffuse", AS_TIMELINE},
                                        {"distant_specular", AS_TIMELINE}}};
static const rust_struct BINDING = {"Binding", {{"page"}, {"scale", AS_FLOATS}, {"offset", AS_FLOATS}}};
static const rust_struct PAGES = {"Pages",
                                  {{"scene"}, {"direct_sun"}, {"bindings", AS_ROWS, &BINDING}, {"page", AS_PAGES}}};
static const rust_struct LIGHT = {"Light", {{"toward", AS_FLOATS}, {"irradiance", AS_FLOATS}}};
static const rust_struct SUN = {"Sun", {{"hour", AS_FLOATS}, {"light", AS_GROUP, &LIGHT}}};

/* Numbers, booleans, our file names and arrays of them read the same in JSON and in Rust. */
static void print_json(FILE *out, const json_t *value) {
    json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

/* Rust takes no integer for a float. */
static void print_floats(FILE *out, const json_t *value) {
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ", " : "[", out);
            print_floats(out, json_array_get(value, i));
        }
        fputs("]", out);
    } else if (json_is_real(value)) {
        print_json(out, value);
    } else {
        fprintf(out, "%lld.0", (long long)json_integer_value(value));
    }
}

static void print_timeline(FILE *out, const json_t *entry, const char *key, size_t page) {
    const json_t *hours = json_object_get(entry, "hours");
    fprintf(out, "Timeline { wraps: %s, hours: &[", json_is_true(json_object_get(entry, "wraps")) ? "true" : "false");
    for (size_t i = 0; i < json_array_size(hours); i++) {
        fputs(i ? ", " : "", out);
        print_floats(out, json_object_get(json_array_get(hours, i), "hour"));
    }
    fputs("], files: &[", out);
    for (size_t i = 0; i < json_array_size(hours); i++) {
        const json_t *files = json_object_get(json_array_get(hours, i), key);
        fputs(i ? ", " : "", out);
        print_json(out, json_is_array(files) ? json_array_get(files, page) : files);
    }
    fputs("] }", out);
}

static void print_pages(FILE *out, const json_t *entry, const char *key) {
    const json_t *first_hour = json_array_get(json_object_get(entry, "hours"), 0);
    fputs("&[", out);
    for (size_t page = 0; page < json_array_size(json_object_get(first_hour, key)); page++) {
        fputs(page ? ", " : "", out);
        print_timeline(out, entry, key, page);
    }
    fputs("]", out);
}

static void print_rows(FILE *out, const rust_struct *type, const json_t *rows, int indent);

static void print_struct(FILE *out, const rust_struct *type, const json_t *entry, int indent) {
    fprintf(out, "%s {", type->name);
    for (const rust_field *field = type->fields; field->key; field++) {
        const json_t *value = json_object_get(entry, field->key);
        fprintf(out, "%s %s: ", field == type->fields ? "" : ",", field->key);
        switch (field->form) {
        case AS_JSON:
            print_json(out, value);
            break;
        case AS_FLOATS:
            print_floats(out, value);
            break;
        case AS_TIMELINE:
            print_timeline(out, entry, field->key, 0);
            break;
        case AS_PAGES:
            print_pages(out, entry, field->key);
            break;
        case AS_ROWS:
            print_rows(out, field->type, value, indent);
            break;
        case AS_GROUP:
            print_struct(out, field->type, entry, indent);
            break;
        }
    }
    fputs(" }", out);
}

static void print_rows(FILE *out, const rust_struct *type, const json_t *rows, int indent) {
    fputs("&[\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        fprintf(out, "%*s", indent + 4, "");
        print_struct(out, type, json_array_get(rows, i), indent + 4);
        fputs(",\n", out);
    }
    fprintf(out, "%*s]", indent, "");
}

static void print_table(FILE *out, const char *name, const rust_struct *type, const json_t *rows) {
    fprintf(out, "\n#[rustfmt::skip]\nconst %s: &[%s] = ", name, type->name);
    print_rows(out, type, rows, 0);
    fputs(";\n", out);
}

const char *bevy_tables(export_writer *w, json_t *root) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        print_table(out, "VOLUMES", &VOLUME, json_object_get(root, "volumes"));
        print_table(out, "REFLECTIONS", &REFLECTION, json_object_get(root, "reflections"));
        print_table(out, "LIGHTMAPS", &PAGES, json_object_get(root, "lightmaps"));
        print_table(out, "SUN_PATH", &SUN, json_object_get(root, "sun_path"));
        print_table(out, "LAMPS", &LIGHT, json_object_get(root, "lamps"));
    }
    bool ok = (out && fclose(out) == 0) || fail(w->err, KILN_OUT_OF_MEMORY, "out of memory for the loader");
    const char *copy = ok ? arena_text(w->memory, text, w->err) : NULL;
    free(text);
    return copy;
}
