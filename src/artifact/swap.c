#include "artifact/swap.h"

#include "artifact/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool name_paths(folder_swap *s, const artifact_kind *kind, const char *folder, kiln_error *err) {
    *s = (folder_swap){.kind = kind, .lock = -1, .held = {-1, -1}};
    s->folder = path_resolve(&s->memory, folder, err);
    s->parent = s->folder ? path_parent(&s->memory, s->folder, err) : NULL;
    if (!s->parent)
        return false;
    const char *name = strrchr(s->folder, '/') + 1;
    s->lock_path = arena_format(&s->memory, err, "%s/.%s.lock", s->parent, name);
    s->draft = arena_format(&s->memory, err, "%s/.%s.draft", s->parent, name);
    s->swap = arena_format(&s->memory, err, "%s/.%s.swap", s->parent, name);
    s->aside = arena_format(&s->memory, err, "%s/.%s.aside", s->parent, name);
    return s->lock_path && s->draft && s->swap && s->aside;
}

static bool move(const char *from, const char *to, kiln_error *err) {
    return rename(from, to) == 0 || fail_errno(err, to, "move it into place");
}

static bool exchange(const char *a, const char *b) { return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0; }

typedef bool entry_action(arena *memory, const char *from, const char *to, kiln_error *err);

/* An artifact that has lost its manifest gives up only the names that its successor needs. */
static bool read_owner(const artifact_kind *kind, const char *folder, const char *other, json_t **root,
                       kiln_error *err) {
    if (!artifact_read_manifest(folder, root, err))
        return false;
    if (artifact_kind_of(*root) == kind)
        return true;
    json_decref(*root);
    return artifact_read_manifest(other, root, err);
}

/* Acts on each entry of `from` and its namesake in `to`, but for those that an artifact of `kind` (if any) owns. */
static bool for_each_entry(arena *memory, const artifact_kind *kind, const char *from, const char *to,
                           entry_action *act, kiln_error *err) {
    name_list entries;
    json_t *root = NULL;
    bool ok = (!kind || read_owner(kind, from, to, &root, err)) && folder_list(memory, from, &entries, err);
    for (uint32_t i = 0; ok && i < entries.count; i++) {
        if (kind && artifact_owns(root, entries.names[i]))
            continue;
        const char *source = path_join(memory, from, entries.names[i], err);
        const char *target = path_join(memory, to, entries.names[i], err);
        ok = source && target && act(memory, source, target, err);
    }
    json_decref(root);
    return ok;
}

static bool refuse_clash(arena *memory, const char *from, const char *to, kiln_error *err) {
    (void)memory;
    return !path_exists(to) || fail_in(err, from, "not written by Kiln, and in the way of the new artifact; move it");
}

/* Hard links keep everything in sight through the exchange. What cannot be linked is moved over just after it. */
static bool mirror(arena *memory, const char *from, const char *to, kiln_error *err) {
    (void)err;
    struct stat facts;
    if (lstat(from, &facts) != 0)
        return true;
    if (!S_ISDIR(facts.st_mode))
        linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
    else if (mkdir(to, (facts.st_mode & ALLPERMS) | S_IRWXU) == 0)
        for_each_entry(memory, NULL, from, to, mirror, NULL);
    return true;
}

static bool move_if_missing(arena *memory, const char *from, const char *to, kiln_error *err) {
    if (!path_exists(to))
        return move(from, to, err);
    return !path_is_folder(from) || !path_is_folder(to) || for_each_entry(memory, NULL, from, to, move_if_missing, err);
}

/* The original takes its mirror's place, so that programs which have it open lose nothing. */
static bool move_original(arena *memory, const char *from, const char *to, kiln_error *err) {
    exchange(from, to);
    return move_if_missing(memory, from, to, err);
}

/* Hands what is not the artifact's from the swap folder to the real one, and deletes the rest. */
static bool empty_swap(folder_swap *s, entry_action *hand_over, kiln_error *err) {
    if (path_exists(s->folder) &&
        !(for_each_entry(&s->memory, s->kind, s->swap, s->folder, hand_over, err) && path_sync(s->folder, err)))
        return false;
    return move(s->swap, s->draft, err) && folder_remove(s->draft, err);
}

static bool recover(folder_swap *s, kiln_error *err) {
    if (!folder_remove(s->draft, err))
        return false;
    if (path_exists(s->aside) && !path_exists(s->folder) && !move(s->aside, s->folder, err))
        return false;
    if (path_exists(s->swap) && !empty_swap(s, move_if_missing, err))
        return false;
    return !path_exists(s->aside) || (move(s->aside, s->swap, err) && empty_swap(s, move_if_missing, err));
}

/* A lock file, unlike a lock on a folder, also holds between the machines that share a network file system. */
static bool take_lock(folder_swap *s, int kind) {
    s->lock = path_lock(s->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW, kind);
    return s->lock >= 0;
}

bool swap_tidy(const artifact_kind *kind, const char *folder, kiln_error *err) {
    folder_swap s;
    bool ok = name_paths(&s, kind, folder, err);
    if (ok && (path_exists(s.lock_path) || path_exists(s.draft) || path_exists(s.swap) || path_exists(s.aside)) &&
        take_lock(&s, LOCK_EX | LOCK_NB))
        ok = recover(&s, err);
    swap_end(&s);
    return ok;
}

bool swap_begin(folder_swap *s, const artifact_kind *kind, const char *folder, kiln_error *err) {
    const char *grandparent = name_paths(s, kind, folder, err) ? path_parent(&s->memory, s->parent, err) : NULL;
    if (!grandparent || !folder_create(grandparent, err))
        return false;
    /* Either may be a lone volume's folder, which must not be replaced while this draft lies in it. */
    s->held[0] = folder_hold(grandparent, false);
    if (!folder_create(s->parent, err))
        return false;
    s->held[1] = folder_hold(s->parent, false);
    if (!take_lock(s, LOCK_EX))
        return fail_errno(err, s->folder, "lock the folder for writing");
    return recover(s, err) && folder_create(s->draft, err);
}

static bool exchange_folders(folder_swap *s, kiln_error *err) {
    if (exchange(s->swap, s->folder))
        return true;
    if (errno != EINVAL && errno != ENOSYS) /* NFS, for one, says EINVAL */
        return fail_errno(err, s->folder, "replace the folder");
    return move(s->folder, s->aside, err) && move(s->swap, s->folder, err) && move(s->aside, s->swap, err);
}

static bool replace(folder_swap *s, kiln_error *err) {
    struct stat old;
    if (stat(s->folder, &old) == 0)
        chmod(s->draft, (old.st_mode & ALLPERMS) | S_IRWXU);
    return for_each_entry(&s->memory, s->kind, s->folder, s->draft, refuse_clash, err) &&
           move(s->draft, s->swap, err) && for_each_entry(&s->memory, s->kind, s->folder, s->swap, mirror, err) &&
           path_sync(s->swap, err) && exchange_folders(s, err) && path_sync(s->parent, err) &&
           empty_swap(s, move_original, err);
}

bool swap_commit(folder_swap *s, kiln_error *err) {
    if (!path_sync(s->draft, err))
        return false;
    if (!path_exists(s->folder)) {
        if (rename(s->draft, s->folder) == 0)
            return path_sync(s->parent, err);
        if (!path_exists(s->folder)) /* else another bake has just made it, for an artifact inside */
            return fail_errno(err, s->folder, "create the folder");
    }
    int old_held = folder_hold(s->folder, true), new_held = folder_hold(s->draft, true);
    bool ok = replace(s, err);
    if (!ok)
        recover(s, NULL);
    lock_release(old_held);
    lock_release(new_held);
    return ok;
}

void swap_end(folder_swap *s) {
    if (s->lock >= 0) {
        folder_remove(s->draft, NULL);
        unlink(s->lock_path);
    }
    lock_release(s->lock);
    lock_release(s->held[1]);
    lock_release(s->held[0]);
    arena_release(&s->memory);
}
