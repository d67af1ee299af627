#include "artifact/manifest.h"

#include "artifact/folder.h"
#include "artifact/kinds.h"
#include "base/path_spelling.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_CHECKSUM_FILE = 4096, HASHED_AT_ONCE = 64 << 10 };
static const char WHITE_SPACE[] = " \t\r\n\f\v";

typedef struct file_path {
    char text[PATH_MAX + 3 * FILE_NAME_CAPACITY];
} file_path;

static void locate_file(const manifest *m, const char *name, file_path *path) {
    const char *folder = m->source.folder ? m->source.folder : "";
    size_t length = strlen(folder);
    snprintf(path->text, sizeof path->text, "%s%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "",
             m->prefix, name);
}

/* Makes sticky a fault that is already in the error, and names its file. */
static bool blame(manifest *m, const char *name) {
    file_path path;
    locate_file(m, name, &path);
    m->failed = true;
    return error_locate(m->err, (location){.file = path.text});
}

bool manifest_refuse(manifest *m, const char *file, const char *format, ...) {
    if (m->failed)
        return false;
    char message[sizeof m->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail(m->err, KILN_BAD_INPUT, "%s", message);
    return blame(m, file);
}

void *manifest_reserve(manifest *m, arena *memory, size_t count, size_t size) {
    void *reserved = m->failed ? NULL : arena_alloc(memory, count, size, m->err);
    m->failed = !reserved;
    return reserved;
}

static bool refuse_missing(manifest *m, const char *name) {
    const artifact_kind *kind = artifact_kind_of(m->outer ? m->outer->root : m->root);
    file_path path;
    locate_file(m, name, &path);
    return manifest_refuse(m, name, "missing %s file %s%s%s", kind ? kind->name : "artifact", m->prefix, name,
                           m->source.read ? "" : path_spelling_hint(path.text).text);
}

static bool refuse_unreadable(manifest *m, const char *name) {
    fail_errno(m->err, NULL, "read the file");
    return blame(m, name);
}

/* Finds a file of any length, and leaves that length in `left`. */
static bool open_any(listed_file *file, manifest *m, const file_entry *entry) {
    *file = (listed_file){.owner = m, .entry = *entry, .hash = hasher_start(), .descriptor = -1};
    if (m->failed)
        return false;
    file_path path;
    if (m->source.read) {
        snprintf(path.text, sizeof path.text, "%s%s", m->prefix, entry->name);
        const void *bytes = NULL;
        size_t size = 0;
        if (!m->source.read(m->source.user, path.text, &bytes, &size) || (size && !bytes))
            return refuse_missing(m, entry->name);
        file->supplied = bytes;
        file->left = size;
        return refuse_lfs_pointer((byte_span){bytes, size}, NULL, m->err) || blame(m, entry->name);
    }
    size_t size = 0;
    locate_file(m, entry->name, &path);
    if (!path_exists(path.text))
        return refuse_missing(m, entry->name);
    file->descriptor = file_open(path.text, &size, m->err);
    file->left = size;
    return file->descriptor >= 0 || blame(m, entry->name);
}

bool listed_open(listed_file *file, manifest *m, const file_entry *entry) {
    return open_any(file, m, entry) &&
           (file->left == entry->bytes ||
            manifest_refuse(m, entry->name, "the file has %" PRIu64 " bytes, but the manifest lists %" PRIu64,
                            file->left, entry->bytes));
}

static bool read_piece(listed_file *file, uint8_t *bytes, size_t size) {
    if (file->supplied) {
        memcpy(bytes, file->supplied, size);
        file->supplied += size;
        return true;
    }
    while (size) {
        ssize_t got = read(file->descriptor, bytes, size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return refuse_unreadable(file->owner, file->entry.name);
        if (got == 0)
            return manifest_refuse(file->owner, file->entry.name, "the file shrank while it was read");
        bytes += got;
        size -= (size_t)got;
    }
    return true;
}

bool listed_read(listed_file *file, void *bytes, size_t size) {
    if (size > file->left)
        return manifest_refuse(file->owner, file->entry.name, "the file is too short for its format");
    /* In pieces, so that each is hashed while it is still in the cache. */
    uint8_t passed_over[HASHED_AT_ONCE];
    for (size_t done = 0; done < size && !file->owner->failed; done += HASHED_AT_ONCE) {
        size_t length = MIN(size - done, (size_t)HASHED_AT_ONCE);
        uint8_t *piece = bytes ? (uint8_t *)bytes + done : passed_over;
        if (read_piece(file, piece, length))
            hash_bytes(&file->hash, piece, length);
    }
    file->left -= size;
    file->owner->checked_bytes += size;
    return !file->owner->failed;
}

void *listed_read_array(listed_file *file, size_t count, size_t size, arena *memory) {
    void *array = manifest_reserve(file->owner, memory, count, size);
    return array && listed_read(file, array, count * size) ? array : NULL;
}

static digest finish_file(listed_file *file) {
    listed_read(file, NULL, file->left);
    if (file->descriptor >= 0)
        close(file->descriptor);
    return hasher_finish(&file->hash);
}

bool listed_close(listed_file *file) {
    digest found = finish_file(file);
    if (strcmp(found.hex, file->entry.sha256.hex) != 0)
        manifest_refuse(file->owner, file->entry.name, "the file has changed: its SHA-256 is not the manifest's");
    return !file->owner->failed;
}

/* With a zero after the bytes. */
static uint8_t *read_rest(listed_file *file, arena *memory) {
    uint8_t *bytes = arena_alloc(memory, file->left + 1, 1, file->owner->err);
    if (!bytes)
        blame(file->owner, file->entry.name);
    return bytes && listed_read(file, bytes, file->left) ? bytes : NULL;
}

uint8_t *manifest_load(manifest *m, const file_entry *file, arena *memory) {
    listed_file opened;
    uint8_t *bytes = listed_open(&opened, m, file) ? read_rest(&opened, memory) : NULL;
    return listed_close(&opened) ? bytes : NULL;
}

bool manifest_check(manifest *m, const file_entry *file) {
    listed_file opened;
    listed_open(&opened, m, file);
    return listed_close(&opened);
}

/* Reads one of the two files that nothing lists, and fills in the rest of its entry. */
static const char *load_unlisted(manifest *m, file_entry *entry, size_t limit, arena *memory) {
    listed_file file;
    if (open_any(&file, m, entry) && file.left > limit)
        manifest_refuse(m, entry->name, "the file has %" PRIu64 " bytes; the limit is %zu", file.left, limit);
    entry->bytes = file.left;
    const uint8_t *text = m->failed ? NULL : read_rest(&file, memory);
    entry->sha256 = finish_file(&file);
    return (const char *)text;
}

static bool check_checksum(manifest *m, const digest *actual, arena *scratch) {
    enum { DIGITS = sizeof actual->hex - 1 };
    file_entry entry = {.name = CHECKSUM_NAME};
    const char *text = load_unlisted(m, &entry, LARGEST_CHECKSUM_FILE, scratch);
    if (!text)
        return false;
    const char *digits = text + strspn(text, WHITE_SPACE), *after = digits + strspn(digits, "0123456789abcdef");
    if (after - digits != DIGITS || after + strspn(after, WHITE_SPACE) != text + entry.bytes)
        return manifest_refuse(m, CHECKSUM_NAME, "expected 64 lower-case hex digits");
    m->bare_checksum = entry.bytes == DIGITS;
    return memcmp(digits, actual->hex, DIGITS) == 0 ||
           manifest_refuse(m, MANIFEST_NAME,
                           "its SHA-256 is not the one in " CHECKSUM_NAME "; one of them has changed");
}

static bool parse(manifest *m, const char *text, size_t size) {
    json_error_t fault = {0};
    m->root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &fault);
    if (!m->root) {
        fail_at(m->err, (location){.line = (uint32_t)MAX(fault.line, 0), .column = (uint32_t)MAX(fault.column, 0)},
                "not valid JSON: %s", fault.text);
        return blame(m, MANIFEST_NAME);
    }
    return json_is_object(m->root) || manifest_refuse(m, MANIFEST_NAME, "expected a JSON object");
}

static bool hold_source(manifest *m) {
    if (m->source.read)
        return true;
    struct stat facts;
    if (!m->source.folder)
        return fail(m->err, KILN_BAD_INPUT, "the source has neither a folder nor a read callback");
    if (stat(m->source.folder, &facts) != 0)
        return fail_errno(m->err, m->source.folder, "open the artifact");
    if (!S_ISDIR(facts.st_mode))
        return fail_in(m->err, m->source.folder, "not a folder; name the folder that holds " MANIFEST_NAME);
    m->folder = folder_hold(m->source.folder, false);
    return true;
}

static bool load(manifest *m) {
    arena scratch = {0};
    file_entry entry = {.name = MANIFEST_NAME};
    const char *text = load_unlisted(m, &entry, LARGEST_MANIFEST, &scratch);
    bool ok = text && check_checksum(m, &entry.sha256, &scratch) && parse(m, text, entry.bytes);
    arena_release(&scratch);
    return ok;
}

bool manifest_open_files(manifest *m, const kiln_source *source, kiln_error *err) {
    *m = (manifest){.source = source ? *source : (kiln_source){0}, .err = err, .folder = -1};
    m->failed = !hold_source(m);
    return !m->failed;
}

bool manifest_open(manifest *m, const kiln_source *source, kiln_error *err) {
    manifest_open_files(m, source, err);
    return load(m);
}

bool manifest_open_inside(manifest *m, manifest *outer, const char *subfolder) {
    *m = (manifest){.source = outer->source, .err = outer->err, .folder = -1, .outer = outer};
    if (!is_plain_file_name(subfolder))
        manifest_refuse(outer, MANIFEST_NAME, "\"%s\" is not the plain name of a subfolder", subfolder);
    m->failed = outer->failed;
    snprintf(m->prefix, sizeof m->prefix, "%s/", subfolder);
    return load(m);
}

bool manifest_close(manifest *m) {
    if (m->outer) {
        m->outer->failed |= m->failed;
        m->outer->checked_bytes += m->checked_bytes;
    }
    json_decref(m->root);
    lock_release(m->folder);
    m->root = NULL;
    m->folder = -1;
    return !m->failed;
}

bool is_plain_file_name(const char *name) {
    return name[0] && name[0] != '.' && strlen(name) < FILE_NAME_CAPACITY && !strpbrk(name, "/\\");
}
