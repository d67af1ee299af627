/* For libFuzzer targets whose subject reads files. */
#pragma once

#include "fuzz_files.h"

#include "artifact/manifest.h"

#include <stdio.h>

/* The process's own, in memory, made on first use and removed at its end. */
static char fuzz_folder[] = "/dev/shm/kiln-fuzz-XXXXXX";
static void remove_fuzz_folder(void) { folder_remove(fuzz_folder, NULL); }

typedef struct fuzz_path {
    char text[sizeof fuzz_folder + FILE_NAME_CAPACITY];
} fuzz_path;

static inline fuzz_path fuzz_write(const char *name, const void *bytes, size_t size) {
    static bool is_made;
    fuzz_require(is_made || (mkdtemp(fuzz_folder) && atexit(remove_fuzz_folder) == 0));
    is_made = true;
    fuzz_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", fuzz_folder, name);
    FILE *file = fopen(path.text, "wb");
    fuzz_require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return path;
}

/* Leaves the input's files, and no others, in the folder. Returns the main one's path. */
static inline fuzz_path fuzz_unpack(const uint8_t *data, size_t size, const char *main_name) {
    fuzz_write(main_name, "", 0);
    fuzz_require(folder_remove(fuzz_folder, NULL) && folder_create(fuzz_folder, NULL));
    fuzz_files files;
    fuzz_split(&files, data, size, main_name);
    for (const fuzz_file *file = files.items + 1; file < files.items + files.count; file++)
        if (is_plain_file_name(file->name))
            fuzz_write(file->name, file->bytes.data, file->bytes.size);
    arena_release(&files.memory);
    return fuzz_write(main_name, files.items[0].bytes.data, files.items[0].bytes.size);
}
