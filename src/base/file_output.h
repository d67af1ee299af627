/* Whether a file that the user named, outside any bake folder, may be written. */
#pragma once

#include "base/file.h"

typedef struct file_kind {
    const char *name; /* such as "a point cloud" */
    bool (*holds)(byte_span contents);
} file_kind;

/* Refuses a path that leads into a dot folder, such as .git, unless the working folder or `home` lies in it too. */
bool output_check_place(const char *path, const char *home, kiln_error *err);
/* That, and refuses a path that holds anything but an empty file or one of the same kind. */
bool output_check(const char *path, const char *home, const file_kind *kind, kiln_error *err);

/* Equal for all the names and links of one file, and zero for no file. */
typedef struct file_identity {
    uint64_t device, number;
} file_identity;

file_identity file_identity_of(const char *path);
static inline bool is_same_file(file_identity a, file_identity b) {
    return a.number && a.number == b.number && a.device == b.device;
}
static inline bool path_is_same(const char *a, const char *b) {
    return is_same_file(file_identity_of(a), file_identity_of(b));
}
