#include "export/view/page.h"

#include "base/file_draft.h"
#include "base/file_output.h"
#include "base/hash.h"
#include "base/json_text.h"

#include <nettle/base64.h>
#include <stdio.h>
#include <stdlib.h>

extern const char page_template[];

/* A browser's longest string is about 512 MiB, and a blob's text is one. */
#define LARGEST_BLOB ((uint64_t)360 << 20)
#define LARGEST_PAGE ((uint64_t)1024 << 20)
/* The first lines of the template say that it is ours. */
enum { SIGNATURE_BYTES = 62 };
enum { MOST_HASHED_BYTES = 1 << 20, ENCODED_AT_ONCE = 3 << 14, LONGEST_TAG = 128 };

page page_start(const kiln_callbacks *callbacks, kiln_error *err) {
    return (page){.callbacks = callbacks, .err = err, .numbers = json_object()};
}

void page_free(page *p) {
    json_decref(p->numbers);
    arena_release(&p->memory);
}

static bool has_room(const page *p, uint64_t size) {
    return (size <= LARGEST_BLOB && p->blob_bytes + size <= LARGEST_PAGE) ||
           fail(p->err, KILN_BAD_INPUT,
                "the bake is too large for a page, which holds %u MiB in all and %u MiB of one artifact or mesh; "
                "view a bake with fewer anchors or smaller sizes",
                (unsigned)(LARGEST_PAGE >> 20), (unsigned)(LARGEST_BLOB >> 20));
}

void *page_alloc(page *p, size_t count, size_t size) {
    return has_room(p, (uint64_t)count * size) ? arena_alloc(&p->memory, count, size, p->err) : NULL;
}

static json_t *add_blob(page *p, page_blob blob) {
    if (!blob.bytes.data)
        return NULL;
    hasher h = hasher_start();
    HASH_VALUE(&h, blob.bytes.size);
    HASH_VALUE(&h, blob.is_image);
    hash_bytes(&h, blob.bytes.data, MIN(blob.bytes.size, MOST_HASHED_BYTES));
    digest key = hasher_finish(&h);
    json_t *known = json_object_get(p->numbers, key.hex);
    if (known && memcmp(p->blobs[json_integer_value(known)].bytes.data, blob.bytes.data, blob.bytes.size) == 0)
        return json_incref(known);
    page_blob *added = has_room(p, blob.bytes.size) ? ARENA_APPEND(&p->memory, p->blobs, p->blob_count, p->err) : NULL;
    if (!added)
        return NULL;
    *added = blob;
    p->blob_bytes += blob.bytes.size;
    json_object_set_new(p->numbers, key.hex, json_integer(p->blob_count - 1));
    return json_incref(json_object_get(p->numbers, key.hex));
}

json_t *page_add(page *p, const void *bytes, size_t size) { return add_blob(p, (page_blob){{bytes, size}}); }
json_t *page_add_image(page *p, byte_span file) { return add_blob(p, (page_blob){file, true}); }

static bool holds_page(byte_span contents) {
    return contents.size >= SIGNATURE_BYTES && memcmp(contents.data, page_template, SIGNATURE_BYTES) == 0;
}

bool page_check_path(const char *path, const char *bake, kiln_error *err) {
    return output_check(path, bake, &(file_kind){"a page of Kiln's", holds_page}, err);
}

typedef struct page_file {
    file_draft draft;
    uint64_t size;
} page_file;

static void append(page_file *file, const char *text, size_t size) {
    file_draft_write(&file->draft, file->size, text, size);
    file->size += size;
}

static void append_text(page_file *file, const char *text) { append(file, text, strlen(text)); }

static void append_base64(page_file *file, byte_span bytes) {
    char text[BASE64_ENCODE_RAW_LENGTH(ENCODED_AT_ONCE)];
    for (size_t at = 0; at < bytes.size; at += ENCODED_AT_ONCE) {
        size_t size = MIN(bytes.size - at, ENCODED_AT_ONCE);
        base64_encode_raw(text, size, bytes.data + at);
        append(file, text, BASE64_ENCODE_RAW_LENGTH(size));
    }
}

/* A browser tells an image's format by its bytes, whatever the type says. */
static void append_blob(page_file *file, uint32_t number, page_blob blob) {
    char tag[LONGEST_TAG];
    snprintf(tag, sizeof tag,
             blob.is_image ? "<img hidden alt=\"\" id=\"blob-%u\" src=\"data:image/png;base64,"
                           : "<script type=\"text/plain\" id=\"blob-%u\">",
             number);
    append_text(file, tag);
    append_base64(file, blob.bytes);
    append_text(file, blob.is_image ? "\">\n" : "</script>\n");
}

/* Only "<" can end a script element or open a comment in it, and JSON has it only inside strings. */
static void append_contents(page_file *file, const char *json) {
    append_text(file, "<script type=\"application/json\" id=\"contents\">");
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        append(file, json, (size_t)(bracket - json));
        append_text(file, "\\u003c");
    }
    append_text(file, json);
    append_text(file, "</script>\n");
}

bool page_write(page *p, const json_t *contents, const char *path) {
    char *json = json_text(&p->memory, contents, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9), p->err);
    const char *folder = json ? path_parent(&p->memory, path, p->err) : NULL;
    page_file file = {0};
    if (!folder || !folder_create(folder, p->err) || !file_draft_begin(&file.draft, path, p->err))
        return false;
    append_text(&file, page_template);
    for (uint32_t i = 0; i < p->blob_count; i++)
        append_blob(&file, i, p->blobs[i]);
    append_contents(&file, json);
    return file_draft_finish(&file.draft, p->err);
}

json_t *json_name(page *p, const char *name) {
    json_t *text = json_string(name);
    char *plain = text ? NULL : arena_text(&p->memory, name, p->err);
    for (char *at = plain; at && *at; at++)
        if (*at & 0x80)
            *at = '?';
    return text ? text : json_string(plain);
}
