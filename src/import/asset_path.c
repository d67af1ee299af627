#include "import/asset_path.h"

#include "base/path_spelling.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static bool same_but_for_form(const char *a, const char *b) {
    uint8_t *first = utf8proc_NFC((const uint8_t *)a), *second = utf8proc_NFC((const uint8_t *)b);
    bool same = first && second && strcmp((char *)first, (char *)second) == 0;
    free(first);
    free(second);
    return same;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

char *asset_path_in(arena *memory, const char *root, const char *base, const char *name, kiln_error *err) {
    char *path = root ? path_confine(memory, root, base, name, err) : path_join(memory, base, name, err);
    if (!path || is_ascii(name) || path_exists(path))
        return path;
    path_spellings found = path_find_spellings(path, same_but_for_form);
    if (found.count != 1)
        return path;
    if (!root)
        return arena_text(memory, found.first, err);
    bool is_absolute = found.first[0] == '/';
    return path_confine(memory, root, is_absolute ? "/" : ".", found.first + is_absolute, err);
}
