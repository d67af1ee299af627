/* Where an artifact's bytes come from, and checking artifacts without keeping them. */
#ifndef KILN_READ_SOURCE_H
#define KILN_READ_SOURCE_H

#include <kiln/common.h>

/* A folder, as in &(kiln_source){.folder = "bakes/room"}, or a callback for embedded files and archives. */
typedef struct kiln_source {
    const char *folder; /* with a callback, only a label for errors, and may be NULL */
    /* Supplies the file `name`, or returns false if there is none. The bytes must last until the next call. */
    bool (*read)(void *user, const char *name, const void **bytes, size_t *size);
    void *user;
} kiln_source;

/* One artifact that was checked. The pointers last until the callback returns. */
typedef struct kiln_verified {
    const char *folder;
    const char *kind;        /* as in kiln_bake_result; NULL when the manifest is too damaged to tell */
    uint64_t bytes;          /* that were checked */
    const kiln_error *error; /* NULL when the artifact is whole */
} kiln_verified;

/* Checks every artifact in and under `folder`, in name order, and tells `found` (which may be NULL) of each. Hidden
 * folders and symbolic links to folders are not entered. In a bake folder, what is left over is passed by, and a listed
 * artifact that is missing is a fault. Fails with the first fault, or when there is no artifact. */
KILN_API bool kiln_verify(const char *folder, void (*found)(void *user, const kiln_verified *artifact), void *user,
                          kiln_error *err);

#endif
