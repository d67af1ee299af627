#include "base/sealed_file.h"

#include "base/hash.h"

#include <string.h>

enum { ATTEMPTS = 3 }; /* another process may clear the folder away in the middle of one */

bool sealed_write(const char *path, const void *bytes, size_t size, kiln_error *err) {
    arena scratch = {0};
    const char *folder = path_parent(&scratch, path, err);
    uint8_t *file = folder ? arena_alloc(&scratch, size + sizeof(digest), 1, err) : NULL;
    if (file) {
        memcpy(file, bytes, size);
        memcpy(file + size, digest_of(bytes, size).hex, sizeof(digest));
    }
    bool ok = false;
    for (int attempt = 0; file && !ok && attempt < ATTEMPTS; attempt++)
        ok = folder_create(folder, err) && file_write(path, file, size + sizeof(digest), err);
    arena_release(&scratch);
    return ok;
}

bool sealed_read(arena *memory, const char *path, byte_span *contents) {
    if (!file_read(memory, path, SIZE_MAX - 1, contents, NULL) || contents->size < sizeof(digest))
        return false;
    contents->size -= sizeof(digest);
    return memcmp(digest_of(contents->data, contents->size).hex, contents->data + contents->size, sizeof(digest)) == 0;
}
