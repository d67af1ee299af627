#include "recipe/schema.h"

#include "recipe/names.h"
#include "recipe/nearest.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef LIST_OF(unsigned char) any_list;

static bool read_table(const schema *layout, const toml_value *table, unsigned char *out, arena *memory,
                       kiln_error *err);

static bool is_number(const toml_value *value) { return value->type == TOML_INTEGER || value->type == TOML_FLOAT; }
static bool is_whole(field_type type) { return type == FIELD_U32 || type == FIELD_I32; }
static bool is_many(const schema_field *field) { return field->list || field->keyed; }

static size_t scalar_size(const schema_field *field) {
    switch (field->type) {
    case FIELD_BOOL:
        return sizeof(bool);
    case FIELD_F64:
        return sizeof(double);
    case FIELD_TEXT:
    case FIELD_LABEL:
    case FIELD_RAW:
        return sizeof(void *);
    case FIELD_TABLE:
        return field->table->size;
    default:
        return sizeof(uint32_t);
    }
}

static size_t item_size(const schema_field *field) { return scalar_size(field) * (field->count ? field->count : 1); }

static void store_number(field_type type, double number, void *out) {
    if (type == FIELD_BOOL)
        *(bool *)out = number != 0;
    else if (type == FIELD_U32 || type == FIELD_ENUM)
        *(uint32_t *)out = (uint32_t)number;
    else if (type == FIELD_I32)
        *(int32_t *)out = (int32_t)number;
    else if (type == FIELD_F32)
        *(float *)out = (float)number + 0.0f; /* -0 and 0 must hash alike */
    else if (type == FIELD_F64)
        *(double *)out = number + 0.0;
}

static bool fail_expected(kiln_error *err, const toml_value *value, const char *expected) {
    if (is_number(value))
        return fail_at(err, value->where, "expected %s, found %.10g", expected, value->number);
    if (value->type == TOML_TEXT)
        return fail_at(err, value->where, "expected %s, found the text \"%.80s\"", expected, value->text);
    if (value->type == TOML_ARRAY)
        return fail_at(err, value->where, "expected %s, found an array of %u", expected, value->count);
    const char *found = value->type == TOML_TABLE  ? "a table"
                        : value->type == TOML_DATE ? "a date or time"
                        : value->integer           ? "true"
                                                   : "false";
    return fail_at(err, value->where, "expected %s, found %s", expected, found);
}

typedef struct limits {
    double min, max;
} limits;

static limits limits_of(const schema_field *field) {
    limits all = field->type == FIELD_U32   ? (limits){0, UINT32_MAX}
                 : field->type == FIELD_I32 ? (limits){INT32_MIN, INT32_MAX}
                                            : (limits){-FLT_MAX, FLT_MAX};
    return field->min || field->max ? (limits){fmax(field->min, all.min), fmin(field->max, all.max)} : all;
}

static bool fail_number(kiln_error *err, const schema_field *field, const toml_value *value) {
    limits range = limits_of(field);
    const char *kind = field->power_of_two ? "a power of two" : is_whole(field->type) ? "an integer" : "a number";
    char expected[128];
    if (range.min == -FLT_MAX)
        snprintf(expected, sizeof expected, "a finite number");
    else if (range.max == FLT_MAX)
        snprintf(expected, sizeof expected, "%s %s %.10g", kind, field->above_min ? "above" : "of at least", range.min);
    else
        snprintf(expected, sizeof expected, "%s %s %.10g %s %.10g", kind, field->above_min ? "above" : "from",
                 range.min, field->below_max ? "and below" : "to", range.max);
    return fail_expected(err, value, expected);
}

static bool read_number(const schema_field *field, const toml_value *value, void *out, kiln_error *err) {
    limits range = limits_of(field);
    double number = value->number;
    if (!is_number(value) || !(number >= range.min && number <= range.max))
        return fail_number(err, field, value);
    double stored = field->type == FIELD_F32 ? (float)number : number;
    int exponent;
    if ((field->above_min && stored <= range.min) || (field->below_max && stored >= range.max) ||
        (is_whole(field->type) && number != floor(number)) || (field->power_of_two && frexp(number, &exponent) != 0.5))
        return fail_number(err, field, value);
    store_number(field->type, number, out);
    return true;
}

static bool read_word(const schema_field *field, const toml_value *value, void *out, kiln_error *err) {
    for (uint32_t i = 0; value->type == TOML_TEXT && field->words[i]; i++)
        if (strcmp(field->words[i], value->text) == 0) {
            *(uint32_t *)out = i;
            return true;
        }
    char words[320] = "one of";
    nearest_name search = {.wanted = value->type == TOML_TEXT ? value->text : ""};
    for (uint32_t i = 0; field->words[i]; i++) {
        size_t used = strlen(words);
        snprintf(words + used, sizeof words - used, "%s \"%s\"", i ? "," : "", field->words[i]);
        nearest_offer(&search, field->words[i]);
    }
    if (value->type == TOML_TEXT && search.distance <= 2)
        return fail_at(err, value->where, "\"%.80s\" is not %s; did you mean \"%s\"?", value->text, words, search.best);
    return fail_expected(err, value, words);
}

static bool read_text(const schema_field *field, const toml_value *value, void *out, kiln_error *err) {
    if (value->type != TOML_TEXT)
        return fail_expected(err, value, "text in quotes");
    if (field->type == FIELD_LABEL && !is_label(value->text))
        return fail_expected(err, value, "a label of 1 to 64 ASCII letters, digits, hyphens and underscores");
    if (field->type == FIELD_LABEL && is_windows_device(value->text))
        return fail_at(err, value->where,
                       "\"%s\" is a device on Windows, and cannot be a folder there; pick another name", value->text);
    if (field->not_empty && !is_many(field) && !value->text[0])
        return fail_at(err, value->where, "may not be empty");
    *(const char **)out = value->text;
    return true;
}

static bool read_scalar(const schema_field *field, const toml_value *value, void *out, arena *memory, kiln_error *err) {
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)out = value->integer != 0;
        return value->type == TOML_BOOL || fail_expected(err, value, "true or false");
    case FIELD_TEXT:
    case FIELD_LABEL:
        return read_text(field, value, out, err);
    case FIELD_ENUM:
        return read_word(field, value, out, err);
    case FIELD_TABLE:
        return read_table(field->table, value, out, memory, err);
    case FIELD_RAW:
        *(const toml_value **)out = value;
        return true;
    case FIELD_IGNORED:
        return true;
    case FIELD_REMOVED:
        return fail_at(err, value->where, "%s", field->help);
    default:
        return read_number(field, value, out, err);
    }
}

static bool read_item(const schema_field *field, const toml_value *value, unsigned char *out, arena *memory,
                      kiln_error *err) {
    if (!field->count)
        return read_scalar(field, value, out, memory, err);
    bool single = field->or_single && is_number(value);
    if (!single && (value->type != TOML_ARRAY || value->count != field->count)) {
        char expected[64];
        snprintf(expected, sizeof expected, "%san array of %u numbers", field->or_single ? "a number or " : "",
                 field->count);
        return fail_expected(err, value, expected);
    }
    for (uint32_t i = 0; i < field->count; i++)
        if (!read_scalar(field, single ? value : &value->items[i], out + i * scalar_size(field), memory, err))
            return false;
    return true;
}

static const schema_field *find_row(const schema *layout, const char *key) {
    for (const schema_field *field = layout->fields; field < layout->fields + layout->field_count; field++)
        if (strcmp(field->key, key) == 0 || (field->alias && strcmp(field->alias, key) == 0))
            return field;
    return NULL;
}

static int compare_with(int (*compare)(const char *, const char *), const void *a, const void *b) {
    const toml_value *first = *(const toml_value *const *)a, *second = *(const toml_value *const *)b;
    int order = compare(first->text, second->text);
    return order ? order : (first->where.line > second->where.line) - (first->where.line < second->where.line);
}

static int compare_texts(const void *a, const void *b) { return compare_with(name_compare, a, b); }
static int compare_labels(const void *a, const void *b) { return compare_with(strcasecmp, a, b); }

static bool check_unique(const schema_field *field, const toml_value *list, arena *memory, kiln_error *err) {
    const char *key = field->unique;
    const toml_value **names = ARENA_NEW(memory, const toml_value *, list->count, err);
    if (!names)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const toml_value *name = toml_find(&list->items[i], key);
        if (name && name->type == TOML_TEXT)
            names[count++] = name;
    }
    bool are_labels = find_row(field->table, key)->type == FIELD_LABEL;
    qsort(names, count, sizeof *names, are_labels ? compare_labels : compare_texts);
    for (uint32_t i = 1; i < count; i++) {
        if (name_compare(names[i - 1]->text, names[i]->text) == 0)
            return fail_at(err, names[i]->where, "\"%.80s\" is already used on line %u; each %s must be unique",
                           names[i]->text, names[i - 1]->where.line, key);
        if (are_labels && strcasecmp(names[i - 1]->text, names[i]->text) == 0)
            return fail_at(err, names[i]->where,
                           "\"%s\" and \"%s\" on line %u differ only in letter case, so they would be one folder on "
                           "Windows and macOS; rename one",
                           names[i]->text, names[i - 1]->text, names[i - 1]->where.line);
    }
    return true;
}

static bool check_increasing(const toml_value *list, kiln_error *err) {
    for (uint32_t i = 1; i < list->count; i++)
        if ((float)list->items[i].number <= (float)list->items[i - 1].number)
            return fail_at(err, list->items[i].where, "must be strictly increasing, but %.10g follows %.10g",
                           list->items[i].number, list->items[i - 1].number);
    return true;
}

static bool read_many(const schema_field *field, const toml_value *value, any_list *list, arena *memory,
                      kiln_error *err) {
    if (field->list && field->type == FIELD_TABLE && value->type == TOML_TABLE)
        return fail_at(err, value->where, "expected a list of tables; write [[%s]] with double brackets",
                       value->where.key);
    if (value->type != (field->list ? TOML_ARRAY : TOML_TABLE))
        return fail_expected(err, value, field->list ? "an array in [ ]" : "a table");
    if (field->not_empty && !value->count)
        return fail_at(err, value->where, "may not be empty");
    if (field->most && value->count > field->most)
        return fail_at(err, value->where, "has %u entries; the limit is %u", value->count, field->most);
    *list = (any_list){value, value->count, arena_alloc(memory, value->count, item_size(field), err)};
    if (!list->items)
        return false;
    for (uint32_t i = 0; i < value->count; i++) {
        const toml_value *item = &value->items[i];
        if (field->keyed && item->type == TOML_TABLE && item->count && field->type != FIELD_TABLE &&
            field->type != FIELD_RAW)
            return fail_at(err, item->where, "a key with a dot needs quotes: \"%.80s.%.80s\"", item->name,
                           item->items[0].name);
        if (!read_item(field, item, list->items + i * item_size(field), memory, err))
            return false;
    }
    return (!field->increasing || check_increasing(value, err)) &&
           (!field->unique || check_unique(field, value, memory, err));
}

static void store_preset(const schema_field *field, unsigned char *out) {
    if (is_many(field))
        return;
    if (field->type == FIELD_TABLE) {
        read_table(field->table, NULL, out, NULL, NULL);
        return;
    }
    for (uint32_t i = 0; i == 0 || i < field->count; i++)
        store_number(field->type, field->presets ? field->presets[i] : field->preset, out + i * scalar_size(field));
}

static const toml_value *given_value(const schema_field *field, const toml_value *table) {
    const toml_value *value = toml_find(table, field->key);
    return value || !field->alias ? value : toml_find(table, field->alias);
}

static bool refuse_unknown_keys(const schema *layout, const toml_value *table, kiln_error *err) {
    const toml_value *first = NULL;
    for (uint32_t i = 0; i < table->count; i++)
        if ((!first || table->items[i].where.line < first->where.line) && !find_row(layout, table->items[i].name))
            first = &table->items[i];
    if (!first)
        return true;
    nearest_name search = {.wanted = first->name};
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].type != FIELD_REMOVED)
            nearest_offer(&search, layout->fields[i].key);
    if (search.distance > 2 && table->where.line && first->where.line > table->where.line)
        return fail_at(
            err, first->where,
            "unknown key; the nearest in this table is \"%s\" (a top-level key goes above the first [table])",
            search.best);
    return fail_at(err, first->where, "unknown key; did you mean \"%s\"?", search.best);
}

static bool read_field(const schema_field *field, const toml_value *table, unsigned char *out, arena *memory,
                       kiln_error *err) {
    const toml_value *value = given_value(field, table);
    if (!value) {
        if (table && field->required)
            return fail_at(err, table->where, "the key \"%s\" is missing%s%s", field->key, field->help ? ": " : "",
                           field->help ? field->help : "");
        store_preset(field, out);
        return true;
    }
    const toml_value *alias = field->alias ? toml_find(table, field->alias) : NULL;
    if (alias && alias != value)
        return fail_at(err, alias->where, "means the same as \"%s\"; give only one of them", field->key);
    bool ok = is_many(field) ? read_many(field, value, (any_list *)out, memory, err)
                             : read_item(field, value, out, memory, err);
    if (!ok && err && field->text_hint && value->type == TOML_TEXT)
        fail_at(err, value->where, "%s (%s)", err->message, field->text_hint);
    return ok;
}

static bool read_table(const schema *layout, const toml_value *table, unsigned char *out, arena *memory,
                       kiln_error *err) {
    if (table && table->type != TOML_TABLE)
        return fail_expected(err, table, "a table");
    if (table && !refuse_unknown_keys(layout, table, err))
        return false;
    *(const toml_value **)out = table;
    for (const schema_field *field = layout->fields; field < layout->fields + layout->field_count; field++)
        if (!read_field(field, table, out + field->offset, memory, err))
            return false;
    return true;
}

static bool check_table(const schema *layout, unsigned char *out, const schema_context *context, kiln_error *err) {
    const toml_value *table = *(const toml_value **)out;
    if (!table)
        return true;
    if (layout->settle && !layout->settle(out, context, err))
        return false;
    for (const schema_field *field = layout->fields; field < layout->fields + layout->field_count; field++) {
        if ((field->type != FIELD_TABLE && !field->check) || !given_value(field, table))
            continue;
        unsigned char *member = out + field->offset;
        any_list tables = is_many(field) ? *(any_list *)member : (any_list){.count = 1, .items = member};
        for (uint32_t i = 0; field->type == FIELD_TABLE && i < tables.count; i++)
            if (!check_table(field->table, tables.items + i * field->table->size, context, err))
                return false;
        if (field->check && !field->check(member, context, err))
            return error_locate(err, given_value(field, table)->where);
    }
    return !layout->check || layout->check(out, context, err) || error_locate(err, table->where);
}

bool schema_read(const schema *layout, const toml_value *table, void *out, arena *memory, void *owner,
                 kiln_error *err) {
    return read_table(layout, table, out, memory, err) &&
           check_table(layout, out, &(schema_context){memory, owner}, err);
}

bool require_keys(const toml_value *table, const char *const *keys, const char *reason, kiln_error *err) {
    for (; *keys; keys++)
        if (!toml_find(table, *keys))
            return fail_at(err, toml_where(table, *keys), "%s needs the key \"%s\"", reason, *keys);
    return true;
}

bool refuse_keys(const toml_value *table, const char *const *keys, const char *reason, kiln_error *err) {
    for (; *keys; keys++)
        if (toml_find(table, *keys))
            return fail_at(err, toml_where(table, *keys), "%s does not take this key", reason);
    return true;
}
