#include "base/file.h"

#include "base/file_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_LFS_POINTER = 1023 };

bool refuse_lfs_pointer(byte_span contents, const char *path, kiln_error *err) {
    return contents.size > LARGEST_LFS_POINTER || !span_starts_with(contents, "version https://git-lfs.github.com/") ||
           fail_in(err, path, "this is a Git LFS pointer, not the file itself; run `git lfs pull`");
}

static bool check_open_file(int descriptor, const char *path, size_t *size, kiln_error *err) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0)
        return fail_errno(err, path, "read the file");
    if (!S_ISREG(facts.st_mode))
        return fail_in(err, path, "expected a file, found a %s", S_ISDIR(facts.st_mode) ? "folder" : "special file");
    *size = (size_t)facts.st_size;
    uint8_t contents[LARGEST_LFS_POINTER];
    ssize_t got = *size <= sizeof contents ? pread(descriptor, contents, sizeof contents, 0) : 0;
    return got <= 0 || refuse_lfs_pointer((byte_span){contents, (size_t)got}, path, err);
}

int file_open(const char *path, size_t *size, kiln_error *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* opening a pipe would otherwise wait */
    if (descriptor < 0)
        fail_errno(err, path, "open the file");
    if (descriptor < 0 || check_open_file(descriptor, path, size, err))
        return descriptor;
    close(descriptor);
    return -1;
}

static bool read_open_file(arena *memory, int descriptor, const char *path, byte_span *contents, kiln_error *err) {
    uint8_t *data = arena_alloc(memory, contents->size + 1, 1, err);
    if (!data)
        return error_locate(err, (location){.file = path});
    for (size_t done = 0; done < contents->size;) {
        ssize_t got = read(descriptor, data + done, contents->size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got ? fail_errno(err, path, "read the file") : fail_in(err, path, "the file shrank while read");
    }
    contents->data = data;
    return true;
}

bool file_read(arena *memory, const char *path, size_t limit, byte_span *contents, kiln_error *err) {
    byte_span found = {0};
    int descriptor = file_open(path, &found.size, err);
    if (descriptor < 0)
        return false;
    bool ok = found.size <= limit ? read_open_file(memory, descriptor, path, &found, err)
                                  : fail_in(err, path, "the file has %zu bytes; the limit is %zu", found.size, limit);
    close(descriptor);
    if (ok)
        *contents = found;
    return ok;
}

bool file_write(const char *path, const void *bytes, size_t size, kiln_error *err) {
    file_draft draft;
    if (!file_draft_begin(&draft, path, err))
        return false;
    file_draft_write(&draft, 0, bytes, size);
    return file_draft_finish(&draft, err);
}

bool path_exists(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0;
}

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool folder_create(const char *path, kiln_error *err) {
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof partial)
        return fail_in(err, path, "the path is too long");
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(partial, path, end);
        partial[end] = 0;
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return fail_errno(err, partial, "create the folder");
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

bool folder_remove(const char *path, kiln_error *err) {
    return !path_exists(path) || nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 ||
           fail_errno(err, path, "remove the folder");
}

char *path_join(arena *memory, const char *folder, const char *name, kiln_error *err) {
    if (name[0] == '/' || !folder[0] || strcmp(folder, ".") == 0)
        return arena_text(memory, name, err);
    return arena_format(memory, err, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

char *path_parent(arena *memory, const char *path, kiln_error *err) {
    char *copy = arena_text(memory, path, err);
    return copy ? arena_text(memory, dirname(copy), err) : NULL;
}

char *path_resolve(arena *memory, const char *path, kiln_error *err) {
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_text(memory, real, err);
    if (errno != ENOENT || path_exists(path) || strcmp(path, ".") == 0) { /* a dangling link could lead anywhere */
        fail_errno(err, path, "follow the path");
        return NULL;
    }
    char *parent = path_parent(memory, path, err), *copy = arena_text(memory, path, err);
    parent = parent && copy ? path_resolve(memory, parent, err) : NULL;
    if (!parent)
        return NULL;
    const char *name = basename(copy);
    if (strcmp(name, "..") == 0)
        return path_parent(memory, parent, err);
    char *joined = strcmp(name, ".") == 0 ? parent : path_join(memory, parent, name, err);
    return joined && path_exists(joined) ? path_resolve(memory, joined, err) : joined;
}

bool path_is_inside(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == 0 || path[length] == '/');
}

char *path_relative(arena *memory, const char *folder, const char *path, kiln_error *err) {
    const char *up = "";
    while (folder && up && !path_is_inside(path, folder)) {
        folder = path_parent(memory, folder, err);
        up = arena_format(memory, err, "%s../", up);
    }
    if (!folder || !up)
        return NULL;
    const char *down = path + strlen(folder);
    down += *down == '/';
    return arena_format(memory, err, "%s%s", up, *down || *up ? down : ".");
}

char *path_confine(arena *memory, const char *root, const char *base, const char *name, kiln_error *err) {
    if (name[0] == '/' || !name[0]) {
        fail(err, KILN_BAD_INPUT, "\"%s\" is not a relative path; name a file inside %s", name, root);
        return NULL;
    }
    char *joined = path_join(memory, base, name, err);
    const char *real = joined ? path_resolve(memory, joined, err) : NULL;
    const char *real_root = real ? path_resolve(memory, root, err) : NULL;
    if (!real_root)
        return NULL;
    if (!path_is_inside(real, real_root)) {
        fail(err, KILN_BAD_INPUT, "\"%s\" leads outside %s; move the file into that folder", name, real_root);
        return NULL;
    }
    return joined;
}
