/* Listing, locking and syncing folders. */
#pragma once

#include "base/file.h"

typedef struct name_list {
    uint32_t count;
    const char **names;
} name_list;

/* Sorted by their bytes, without "." and "..". */
bool folder_list(arena *memory, const char *path, name_list *list, kiln_error *err);
/* False for a symbolic link to a folder. */
bool path_is_folder(const char *path);
void folder_remove_if_empty(const char *path);
/* What the disk has free where `path` is or would be made; infinite if it does not say. */
double path_free_bytes(const char *path);
/* Refuses `bytes` that are more than that. `what` is the subject of "needs". */
bool disk_check(const char *path, double bytes, const char *what, kiln_error *err);
/* Makes a file, or a folder's list of names, last through a power cut. */
bool path_sync(const char *path, kiln_error *err);

/* Opens `path` with `flags`, and takes a flock() of the given kind on what is still at `path` after any wait. Returns
 * the descriptor, whose closing or whose process's death unlocks it, or -1 with errno set. */
int path_lock(const char *path, int flags, int kind);
/* Those who work in a folder hold it together, and one who replaces it holds it alone. Returns -1 where the folder is
 * missing or cannot be locked. */
int folder_hold(const char *path, bool alone);
/* A file that exists to be locked, and unlike a folder's lock holds between the machines of a network file system.
 * Returns -1 without waiting, and then says whether that is because another holds it. */
int lock_file_try(const char *path, bool *is_busy);
void lock_file_release(const char *path, int descriptor);
/* Takes -1 too. */
void lock_release(int descriptor);
