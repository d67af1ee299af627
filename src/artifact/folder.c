#include "artifact/folder.h"

#include "base/size_text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool read_names(arena *memory, DIR *folder, const char *path, name_list *list, kiln_error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno == 0 || fail_errno(err, path, "list the folder");
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        const char **name = ARENA_APPEND(memory, list->names, list->count, err);
        if (!name)
            return false;
        *name = arena_text(memory, entry->d_name, err);
        if (!*name)
            return false;
    }
}

bool folder_list(arena *memory, const char *path, name_list *list, kiln_error *err) {
    *list = (name_list){0};
    DIR *folder = opendir(path);
    if (!folder)
        return fail_errno(err, path, "open the folder");
    bool ok = read_names(memory, folder, path, list, err);
    closedir(folder);
    if (ok && list->count)
        qsort(list->names, list->count, sizeof *list->names, compare_names);
    return ok;
}

bool path_is_folder(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

void folder_remove_if_empty(const char *path) { rmdir(path); }

double path_free_bytes(const char *path) {
    arena scratch = {0};
    while (path && !path_exists(path))
        path = path_parent(&scratch, path, NULL);
    struct statvfs disk;
    bool known = path && statvfs(path, &disk) == 0 && disk.f_blocks > 0;
    arena_release(&scratch);
    return known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

bool disk_check(const char *path, double bytes, const char *what, kiln_error *err) {
    double free_bytes = path_free_bytes(path);
    if (bytes <= free_bytes)
        return true;
    fail(err, KILN_IO_ERROR, "%s needs up to %s, and the disk has %s free", what, size_text_of(bytes).text,
         size_text_of(free_bytes).text);
    return error_locate(err, (location){.file = path});
}

bool path_sync(const char *path, kiln_error *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(err, path, "sync it to the disk");
    /* EINVAL: this file system has nothing to sync for a folder. */
    bool ok = fsync(descriptor) == 0 || errno == EINVAL || fail_errno(err, path, "sync it to the disk");
    close(descriptor);
    return ok;
}

int path_lock(const char *path, int flags, int kind) {
    for (;;) {
        int descriptor = open(path, flags | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return -1;
        struct stat held, current;
        bool locked = flock(descriptor, kind) == 0 && fstat(descriptor, &held) == 0;
        int reason = errno;
        if (locked && stat(path, &current) == 0 && held.st_dev == current.st_dev && held.st_ino == current.st_ino)
            return descriptor;
        close(descriptor);
        if (!locked && reason != EINTR) {
            errno = reason;
            return -1;
        }
    }
}

int folder_hold(const char *path, bool alone) {
    return path_lock(path, O_RDONLY | O_DIRECTORY, alone ? LOCK_EX : LOCK_SH);
}

int lock_file_try(const char *path, bool *is_busy) {
    int descriptor = path_lock(path, O_RDWR | O_CREAT | O_NOFOLLOW, LOCK_EX | LOCK_NB);
    *is_busy = descriptor < 0 && errno == EWOULDBLOCK;
    return descriptor;
}

void lock_file_release(const char *path, int descriptor) {
    unlink(path);
    lock_release(descriptor);
}

void lock_release(int descriptor) {
    if (descriptor >= 0)
        close(descriptor);
}
