/* A file that is written in parts, and then takes the place of any old one at one stroke. Until then it has
 * no name, so a process that dies leaves nothing; only on a file system without O_TMPFILE is it <path>.<thread>.part.
 */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdatomic.h>

typedef struct file_draft {
    const char *path; /* borrowed */
    int descriptor;
    bool is_unnamed;
    atomic_int fault; /* the errno of a write that failed */
    char name[PATH_MAX + 32];
} file_draft;

/* After a success, end the draft with file_draft_finish(). */
bool file_draft_begin(file_draft *draft, const char *path, kiln_error *err);
/* Threads may write different parts at once. A failure shows when the draft is finished. */
void file_draft_write(file_draft *draft, uint64_t offset, const void *bytes, size_t size);
/* On failure, leaves any old file as it was. */
bool file_draft_finish(file_draft *draft, kiln_error *err);
