#include "export/engines/bevy_tables.h"

#include <stdio.h>
#include <stdlib.h>

/* The members of a manifest entry that a struct of the loader has. With `row`, the member is a list of those. */
typedef struct rust_field {
    const char *key;
    const struct rust_struct *row;
    bool is_slice;
} rust_field;

typedef struct rust_struct {
    const char *name;
    rust_field fields[5];
} rust_struct;

static const rust_struct VOLUME_HOUR = {"VolumeHour", {{"hour"}, {"voxels"}}};
static const rust_struct VOLUME = {"Volume", {{"center"}, {"size"}, {"hours", &VOLUME_HOUR}}};
static const rust_struct REFLECTION_HOUR = {"ReflectionHour", {{"hour"}, {"diffuse"}, {"specular"}}};
static const rust_struct REFLECTION = {"Reflection", {{"center"}, {"size"}, {"fade"}, {"hours", &REFLECTION_HOUR}}};
static const rust_struct BINDING = {"Binding", {{"page"}, {"scale"}, {"offset"}}};
static const rust_struct PAGES_HOUR = {"PagesHour", {{"hour"}, {"page", .is_slice = true}}};
static const rust_struct PAGES = {"Pages", {{"scene"}, {"direct_sun"}, {"bindings", &BINDING}, {"hours", &PAGES_HOUR}}};
static const rust_struct SUN = {"Sun", {{"hour"}, {"toward"}, {"irradiance"}}};

/* Numbers, booleans, our file names and arrays of them read the same in JSON and in Rust. */
static void print_rows(FILE *out, const rust_struct *type, const json_t *rows, int indent) {
    fputs("&[\n", out);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        fprintf(out, "%*s%s {", indent + 4, "", type->name);
        for (const rust_field *field = type->fields; field->key; field++) {
            const json_t *value = json_object_get(json_array_get(rows, i), field->key);
            fprintf(out, "%s %s: %s", field == type->fields ? "" : ",", field->key, field->is_slice ? "&" : "");
            if (field->row)
                print_rows(out, field->row, value, indent + 4);
            else
                json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        }
        fputs(" },\n", out);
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
        print_table(out, "SUNS", &SUN, json_object_get(root, "suns"));
    }
    bool ok = (out && fclose(out) == 0) || fail(w->err, KILN_OUT_OF_MEMORY, "out of memory for the loader");
    const char *copy = ok ? arena_text(w->memory, text, w->err) : NULL;
    free(text);
    return copy;
}
