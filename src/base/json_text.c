#include "base/json_text.h"

char *json_text(arena *memory, const json_t *value, size_t flags, kiln_error *err) {
    size_t size = json_dumpb(value, NULL, 0, flags);
    char *text = size ? arena_alloc(memory, size + 1, 1, err) : NULL;
    if (text && json_dumpb(value, text, size, flags) == size)
        return text;
    fail(err, KILN_OUT_OF_MEMORY, "out of memory for a JSON text");
    return NULL;
}
