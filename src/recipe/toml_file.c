#include "recipe/toml_file.h"

#include "base/file.h"
#include "recipe/names.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KEY_PARTS = 32 };

/* Returns the last character of the string that opens at `at`, or of the text if the string never closes. */
static const char *skip_string(const char *at) {
    char quote = *at;
    size_t marks = at[1] == quote && at[2] == quote ? 3 : 1;
    for (at += marks; *at; at++) {
        size_t run = strspn(at, quote == '"' ? "\"" : "'");
        if (run >= marks)
            return at + (marks == 3 ? run - 1 : 0);
        if (quote == '"' && *at == '\\' && at[1])
            at++;
    }
    return at - 1;
}

static uint32_t line_of(const char *text, const char *at) {
    uint32_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* toml++ limits nested values but not the parts of a dotted key, through which it then recurses. */
static bool check_key_depth(const char *text, const char *path, kiln_error *err) {
    uint32_t dots = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\'')
            at = skip_string(at);
        else if (*at == '#')
            at += strcspn(at, "\n") - 1;
        else if (*at == '\n' || *at == ',' || *at == '=')
            dots = 0;
        else if (*at == '.' && ++dots >= MOST_KEY_PARTS)
            return fail_at(err, (location){.file = path, .line = line_of(text, at)},
                           "a key has more than %d dotted parts", MOST_KEY_PARTS);
    }
    return true;
}

/* The parser says what it expected; these name the habit that usually lies behind that. */
static const char *likely_cause(const char *text, const kiln_error *err) {
    for (uint32_t line = 1; line < err->line && strchr(text, '\n'); line++)
        text = strchr(text, '\n') + 1;
    size_t length = strcspn(text, "\n");
    if (memmem(text, length, "“", 3) || memmem(text, length, "”", 3) || memmem(text, length, "‘", 3))
        return "use straight quotes";
    if (memmem(text, length, "\u00a0", 2))
        return "the line holds a no-break space; use a plain one";
    if (memmem(text, length, "−", 3) || memmem(text, length, "–", 3))
        return "write a minus sign as -";
    if (memchr(text, '\\', length))
        return "write paths with /";
    for (size_t i = 1; i + 1 < length && !memchr(text, '[', length); i++)
        if (text[i] == ',' && strspn(&text[i - 1], "0123456789") && strspn(&text[i + 1], "0123456789"))
            return "write numbers with a decimal point and no commas, such as 1234.5";
    return NULL;
}

static toml_value *parse_text(arena *memory, byte_span bytes, const char *path, kiln_error *err) {
    const char *text = (const char *)bytes.data;
    if (strlen(text) != bytes.size) {
        fail_in(err, path, "the file is not UTF-8 text (it may be UTF-16); save it as UTF-8");
        return NULL;
    }
    if (!check_key_depth(text, path, err))
        return NULL;
    toml_value *root = toml_parse(memory, text, bytes.size, path, err);
    const char *cause = !root && err && err->line && !err->key[0] ? likely_cause(text, err) : NULL;
    if (cause)
        fail_at(err, (location){path, NULL, err->line, err->column}, "%s; %s", err->message, cause);
    return root;
}

static int compare_members(const void *a, const void *b) {
    const toml_value *first = a, *second = b;
    int order = name_compare(first->name, second->name);
    return order ? order : (first->where.line > second->where.line) - (first->where.line < second->where.line);
}

/* Keys are often names from other files, so they compare as names do. */
static bool sort_keys(toml_value *value, kiln_error *err) {
    bool is_table = value->type == TOML_TABLE;
    if (is_table && value->count)
        qsort(value->items, value->count, sizeof *value->items, compare_members);
    for (uint32_t i = 0; i < value->count; i++) {
        toml_value *item = &value->items[i];
        if (is_table && i && name_compare(item[-1].name, item->name) == 0)
            return fail_at(err, item->where, "the key is already on line %u, in another Unicode form",
                           item[-1].where.line);
        if (!sort_keys(item, err))
            return false;
    }
    return true;
}

toml_value *toml_load(arena *memory, const char *path, kiln_error *err) {
    arena scratch = {0};
    byte_span bytes;
    toml_value *root =
        file_read(&scratch, path, TOML_MOST_BYTES, &bytes, err) ? parse_text(memory, bytes, path, err) : NULL;
    arena_release(&scratch);
    return root && sort_keys(root, err) ? root : NULL;
}

static int compare_with_member(const void *key, const void *member) {
    return name_compare(key, ((const toml_value *)member)->name);
}

const toml_value *toml_find(const toml_value *table, const char *key) {
    if (!table || table->type != TOML_TABLE || !table->count)
        return NULL;
    return bsearch(key, table->items, table->count, sizeof *table->items, compare_with_member);
}

location toml_where(const toml_value *table, const char *key) {
    const toml_value *member = toml_find(table, key);
    return member ? member->where : table ? table->where : (location){0};
}
