#include "base/file_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

/* Without privileges, this is the only handle by which linkat() takes an unnamed file. */
static descriptor_path path_of(int descriptor) {
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static int open_unnamed(const char *beside) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", beside);
    return access("/proc/self/fd", X_OK) == 0 ? open(dirname(copy), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
}

bool file_draft_begin(file_draft *draft, const char *path, kiln_error *err) {
    draft->path = path;
    draft->fault = 0;
    snprintf(draft->name, sizeof draft->name, "%s.%d.part", path, (int)gettid());
    draft->descriptor = open_unnamed(path);
    draft->is_unnamed = draft->descriptor >= 0;
    if (!draft->is_unnamed)
        draft->descriptor = open(draft->name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return draft->descriptor >= 0 || fail_errno(err, path, "create the file");
}

void file_draft_write(file_draft *draft, uint64_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size && !draft->fault;) {
        ssize_t written = pwrite(draft->descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            draft->fault = errno;
    }
}

/* A link cannot replace a file, so the draft bears its own name until the rename that follows. */
static void give_name(file_draft *draft) {
    unlink(draft->name);
    if (linkat(AT_FDCWD, path_of(draft->descriptor).text, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) != 0)
        draft->fault = errno;
}

bool file_draft_finish(file_draft *draft, kiln_error *err) {
    if (draft->is_unnamed && !draft->fault)
        give_name(draft);
    if (close(draft->descriptor) == 0 && !draft->fault && rename(draft->name, draft->path) == 0)
        return true;
    errno = draft->fault ? draft->fault : errno;
    fail_errno(err, draft->path, "write the file");
    unlink(draft->name);
    return false;
}
