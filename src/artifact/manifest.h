/* Reading any artifact: its checked manifest, typed fields, and the files that it lists.
 *
 * Faults are sticky. The first one fills the error given to manifest_open(); from then on every getter returns 0 or
 * "", and every function that returns bool returns false. So read a group of fields, then look at `failed` once. */
#pragma once

#include "base/file.h"
#include "base/hash.h"
#include "base/vec3.h"

#include <jansson.h>
#include <kiln/read/source.h>

#define MANIFEST_NAME "manifest.json"
#define CHECKSUM_NAME "manifest.sha256"
/* For an expected size that the manifest's other fields do not fix. */
#define ANY_SIZE UINT64_MAX

enum { FILE_NAME_CAPACITY = 128, LARGEST_MANIFEST = 64 << 20 };

typedef struct manifest {
    kiln_source source;
    json_t *root;
    bool failed;
    bool bare_checksum;     /* the checksum file is the 64 digits alone, without white space */
    uint64_t checked_bytes; /* of all files read so far */
    kiln_error *err;
    int folder; /* held open, so that a bake cannot replace the artifact between two of its files */
    struct manifest *outer;
    char prefix[FILE_NAME_CAPACITY + 1]; /* "subfolder/" inside an outer artifact */
} manifest;

/* Reads the manifest and checks it against its checksum. Call manifest_close() whether or not this succeeds. */
bool manifest_open(manifest *m, const kiln_source *source, kiln_error *err);
/* The same without any fields, to read files whose entries are known from an earlier reading. */
bool manifest_open_files(manifest *m, const kiln_source *source, kiln_error *err);
/* The same for an artifact in a subfolder of another's. Closing it passes any fault to the outer one. */
bool manifest_open_inside(manifest *m, manifest *outer, const char *subfolder);
/* Returns whether there was no fault. Text from the fields ends here. */
bool manifest_close(manifest *m);
/* Raises a fault in one of the artifact's files, and returns false. */
bool manifest_refuse(manifest *m, const char *file, const char *format, ...) PRINTF_LIKE(3, 4);

/* As arena_alloc(), but NULL after any fault, and a failure is one. */
void *manifest_reserve(manifest *m, arena *memory, size_t count, size_t size);

/* A place in the manifest, which may hold nothing. */
typedef struct manifest_field {
    manifest *owner;
    json_t *json;
    char key[96]; /* such as "files[2].bytes" */
} manifest_field;

/* A top-level field, a member of an object, and an item of an array. */
manifest_field manifest_get(manifest *m, const char *name);
manifest_field field_get(manifest_field object, const char *name);
manifest_field field_item(manifest_field array, uint32_t index);
/* Neither absent nor null. */
bool field_present(manifest_field f);
/* Raises a fault at the field, and returns false. */
bool field_refuse(manifest_field f, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each of these refuses a field that is absent, of another type, or out of range. Numbers are finite. */
bool field_bool(manifest_field f);
uint32_t field_u32(manifest_field f, uint32_t least, uint32_t most);
uint64_t field_u64(manifest_field f);
double field_f64(manifest_field f);
float field_f32(manifest_field f);
bool field_floats(manifest_field f, uint32_t count, float *values);
vec3 field_vec3(manifest_field f);
const char *field_text(manifest_field f);
/* A copy in `memory`. NULL on failure. */
const char *field_text_copy(manifest_field f, arena *memory);
/* Text that must be exactly `word`. */
bool field_expect(manifest_field f, const char *word);
/* 64 hex digits. */
digest field_digest(manifest_field f);
/* The length of an array. */
uint32_t field_count(manifest_field f, uint32_t least, uint32_t most);
/* One or more strictly increasing hours from 0 to 24. NULL on failure. */
const float *field_anchors(manifest_field f, arena *memory, uint32_t *count);
/* "schema_version", from `least` to `most`. The fields of switchable and mixed lights are refused below `most`. */
uint32_t manifest_schema(manifest *m, uint32_t least, uint32_t most);

typedef struct file_entry {
    char name[FILE_NAME_CAPACITY];
    uint64_t bytes;
    digest sha256;
} file_entry;

/* Not empty, hidden or too long, and without a slash of either kind. */
bool is_plain_file_name(const char *name);
/* An object with "bytes", "sha256", and a plain file name under "path" or "name". */
file_entry field_file(manifest_field f);
/* The same, with the size and the name that the format calls for. */
file_entry field_file_named(manifest_field f, uint64_t bytes, const char *name_format, ...) PRINTF_LIKE(3, 4);

/* Reads a listed file into `memory`, aligned to 16 bytes, and checks its length and hash. NULL on failure. */
uint8_t *manifest_load(manifest *m, const file_entry *file, arena *memory);
/* Checks a listed file in constant memory. */
bool manifest_check(manifest *m, const file_entry *file);

/* A listed file that is read piece by piece. Its hash is known to be right only once listed_close() succeeds. */
typedef struct listed_file {
    manifest *owner;
    file_entry entry;
    hasher hash;
    uint64_t left;
    const uint8_t *supplied; /* by the source's callback */
    int descriptor;
} listed_file;

/* Checks the length. Call listed_close() whether or not this succeeds, and before opening another file. */
bool listed_open(listed_file *file, manifest *m, const file_entry *entry);
/* A NULL `bytes` passes over them. */
bool listed_read(listed_file *file, void *bytes, size_t size);
/* The same into `memory`. NULL on failure. */
void *listed_read_array(listed_file *file, size_t count, size_t size, arena *memory);
/* Reads whatever is left, and checks the hash. */
bool listed_close(listed_file *file);

/* For writing manifests with json_pack() and its "o". They return NULL for a number that is not finite. */
json_t *json_f32(float value); /* the fewest digits that read back as the same float, in any locale */
json_t *json_floats(const float *values, size_t count);
json_t *json_vec3(vec3 value);
json_t *json_file_entry(const file_entry *file); /* with its name under "path" */
/* Takes over both and returns the array, or NULL if either is NULL: so one failure anywhere fails the manifest. */
json_t *json_appended(json_t *array, json_t *item);
/* The same for a member of an object. */
json_t *json_extended(json_t *object, const char *name, json_t *member);
