#include "base/file_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

bool file_draft_begin(file_draft *draft, const char *path, kiln_error *err) {
    draft->path = path;
    draft->fault = 0;
    snprintf(draft->name, sizeof draft->name, "%s.%d.part", path, (int)gettid());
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

bool file_draft_finish(file_draft *draft, kiln_error *err) {
    if (close(draft->descriptor) == 0 && !draft->fault && rename(draft->name, draft->path) == 0)
        return true;
    errno = draft->fault ? draft->fault : errno;
    fail_errno(err, draft->path, "write the file");
    unlink(draft->name);
    return false;
}
