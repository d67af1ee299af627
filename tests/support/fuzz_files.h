/* A fuzzer's input as a folder's worth of files: the main one, then others that each follow a line "~~~~name". */
#pragma once

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FUZZ_FILES = 64 };

typedef struct fuzz_file {
    const char *name;
    byte_span bytes;
} fuzz_file;

typedef struct fuzz_files {
    arena memory;
    uint32_t count;
    fuzz_file items[MOST_FUZZ_FILES];
} fuzz_files;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The caller releases `files->memory`. */
static inline void fuzz_split(fuzz_files *files, const uint8_t *data, size_t size, const char *main_name) {
    static const char MARK[] = "\n~~~~";
    *files = (fuzz_files){0};
    const uint8_t *end = data + size;
    for (const char *name = main_name; files->count < MOST_FUZZ_FILES;) {
        const uint8_t *mark = memmem(data, (size_t)(end - data), MARK, strlen(MARK));
        files->items[files->count++] = (fuzz_file){name, {data, (size_t)((mark ? mark : end) - data)}};
        const uint8_t *line = mark ? mark + strlen(MARK) : end, *line_end = memchr(line, '\n', (size_t)(end - line));
        if (!line_end)
            return;
        name = arena_format(&files->memory, NULL, "%.*s", (int)(line_end - line), line);
        data = line_end + 1;
    }
}

static inline void fuzz_require(bool holds) {
    if (!holds)
        abort();
}
