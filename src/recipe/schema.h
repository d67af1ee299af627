/* Reads TOML into structs, driven by tables of fields. A key with no row is an error, never ignored.
 *
 * Every struct that is read as a table begins with `const toml_value *source`, which is NULL when the table was
 * left out (its fields then hold their presets). toml_find(source, "key") tells whether a key was given, and
 * toml_where(source, "key") where. */
#pragma once

#include "base/label.h"
#include "recipe/toml_file.h"

#include <math.h>

typedef enum field_type {
    FIELD_BOOL,  /* bool */
    FIELD_U32,   /* uint32_t; 64.0 is taken for 64 */
    FIELD_I32,   /* int32_t */
    FIELD_F32,   /* float, finite; with .count = 3 a vec3 */
    FIELD_F64,   /* double, finite; with .count = 3 a dvec3 */
    FIELD_TEXT,  /* const char *, NULL when left out */
    FIELD_LABEL, /* const char *: 1 to 64 of A-Z, a-z, 0-9, - and _, so it is safe as a file name */
    FIELD_ENUM,  /* uint32_t: the place of the word in .words */
    FIELD_TABLE, /* the struct that .table describes */
    FIELD_RAW,   /* const toml_value *: anything, unchecked; NULL when left out */
    /* These two store nothing, so their rows have .key but no offset. */
    FIELD_IGNORED, /* anything */
    FIELD_REMOVED  /* refused, with .help as the reason */
} field_type;

/* What a .list or .keyed field fills. Item i was written as source->items[i], whose .name is its key if keyed. */
#define LIST_OF(type)                                                                                                  \
    struct {                                                                                                           \
        const toml_value *source;                                                                                      \
        uint32_t count;                                                                                                \
        __typeof__(type) *items;                                                                                       \
    }
typedef LIST_OF(float) float_list;
typedef LIST_OF(const char *) text_list;

typedef struct schema_context {
    arena *memory;
    void *owner; /* as given to schema_read() */
} schema_context;

/* Checks what rows cannot say, and may fill in members that have no row. */
typedef bool schema_check(void *value, const schema_context *context, kiln_error *err);

typedef struct schema_field {
    const char *key;
    const char *alias; /* another spelling; giving both is an error */
    size_t offset;
    field_type type;
    bool required;

    uint32_t count;     /* numbers: an array of exactly this many */
    bool or_single;     /* with .count: one number stands for them all */
    bool list;          /* an array of any length of the above, as a LIST_OF */
    bool keyed;         /* a table of them under names of the user's, as a LIST_OF sorted by name */
    bool not_empty;     /* a list or keyed table; else text */
    bool increasing;    /* a list of numbers, strictly */
    uint32_t most;      /* entries in a list or keyed table; 0 for no limit */
    const char *unique; /* a list of tables: no two may give the same text for this key, nor a label in another case */

    double min, max; /* numbers; no limits when both are 0. See RANGE and its kin */
    bool above_min, below_max, power_of_two;
    double preset;         /* of a number (each number, with .count), a bool or an enum */
    const double *presets; /* or .count different ones */

    const char *const *words; /* ended by NULL */
    const struct schema *table;
    schema_check *check; /* of the stored member, when the key was given */
    const char *help;
    const char *text_hint; /* added to the error when the key holds text that is refused */
} schema_field;

/* Checks run once the whole file is read, in row order, on tables that were given: `settle`, each field's, `check`. */
typedef struct schema {
    size_t size; /* of the struct */
    const schema_field *fields;
    size_t field_count;
    schema_check *settle, *check;
} schema;

/*     #define FIELD(name) SCHEMA_FIELD(my_table, name)
 *     static const schema_field my_fields[] = {
 *         {FIELD(size), .type = FIELD_U32, RANGE(4, 1024), .power_of_two = true, .preset = 256, .help = "texels"},
 *         {FIELD(up), .type = FIELD_F32, .count = 3, PRESETS(0, 1, 0), .help = "..."},
 *         {FIELD(mode), .type = FIELD_ENUM, WORDS("fast", "exact"), .help = "..."},
 *     };
 *     const schema my_schema = {SCHEMA_OF(my_table, my_fields), .check = check_my_table};
 */
#define SCHEMA_FIELD(owner, name) .key = #name, .offset = offsetof(owner, name)
#define SCHEMA_OF(owner, rows) .size = sizeof(owner), .fields = (rows), .field_count = COUNT_OF(rows)
#define RANGE(low, high) .min = (low), .max = (high)
#define AT_LEAST(low) RANGE(low, INFINITY)
#define ABOVE(low) AT_LEAST(low), .above_min = true
#define BETWEEN(low, high) RANGE(low, high), .above_min = true, .below_max = true
#define PRESETS(...) .presets = ((const double[]){__VA_ARGS__})
#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})

/* Fills the zeroed struct `out` from `table`; a NULL table gives the presets. Text stays in the TOML tree. */
bool schema_read(const schema *layout, const toml_value *table, void *out, arena *memory, void *owner, kiln_error *err);

/* For keys that belong to one kind or model. `keys` ends with NULL, and `reason` reads like `model = "fixed"`. */
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Fails with: <reason> needs the key "<key>". */
bool require_keys(const toml_value *table, const char *const *keys, const char *reason, kiln_error *err);
/* Fails with: <reason> does not take this key. */
bool refuse_keys(const toml_value *table, const char *const *keys, const char *reason, kiln_error *err);
