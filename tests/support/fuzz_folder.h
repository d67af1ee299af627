/* For libFuzzer targets whose subject reads files. */
#pragma once

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>

/* The process's own, made on first use and removed at its end. */
static char fuzz_folder[] = "/tmp/kiln-fuzz-XXXXXX";
static void remove_fuzz_folder(void) { folder_remove(fuzz_folder, NULL); }

typedef struct fuzz_path {
    char text[sizeof fuzz_folder + 32];
} fuzz_path;

static inline fuzz_path fuzz_write(const char *name, const void *bytes, size_t size) {
    static bool is_made;
    if (!is_made && (!mkdtemp(fuzz_folder) || atexit(remove_fuzz_folder) != 0))
        abort();
    is_made = true;
    fuzz_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", fuzz_folder, name);
    if (!file_write(path.text, bytes, size, NULL))
        abort();
    return path;
}
