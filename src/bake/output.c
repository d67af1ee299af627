#include "bake/output.h"

#include "artifact/folder.h"
#include "base/label.h"
#include "base/report.h"

#include <string.h>

static const double PAUSE_SECONDS = 0.02, QUIET_SECONDS = 5;

static const char *root_of(arena *memory, const char *start, kiln_error *err) {
    const char *here = path_resolve(memory, start, err);
    for (const char *folder = here; folder; folder = path_parent(memory, folder, err)) {
        const char *marker = path_join(memory, folder, ".git", err);
        if (marker && path_exists(marker))
            return folder;
        if (strcmp(folder, "/") == 0)
            return here;
    }
    return NULL;
}

const char *output_tmp(const kiln_bake_desc *desc, arena *memory, kiln_error *err) {
    const char *root = desc->root ? desc->root : root_of(memory, ".", err);
    const char *tmp = root ? path_join(memory, root, "tmp", err) : NULL;
    return tmp ? path_resolve(memory, tmp, err) : NULL;
}

const char *output_working_folder(arena *memory, const char *out) {
    const char *tmp = output_tmp(&(kiln_bake_desc){0}, memory, NULL), *real = path_resolve(memory, out, NULL);
    if (!real || (tmp && path_is_inside(real, tmp)))
        return NULL;
    for (const char *folder = path_parent(memory, real, NULL), *above; folder && folder[1]; folder = above) {
        above = path_parent(memory, folder, NULL);
        const char *root = above && strcmp(strrchr(folder, '/'), "/tmp") == 0 ? root_of(memory, above, NULL) : NULL;
        if (root && strcmp(root, above) == 0)
            return root;
    }
    return NULL;
}

static const char *default_folder(const kiln_bake_desc *desc, arena *memory, kiln_error *err) {
    const char *tmp = output_tmp(desc, memory, err), *scene = tmp ? path_resolve(memory, desc->scene, err) : NULL;
    return scene ? arena_format(memory, err, "%s/bakes/%s", tmp, desc->name ? desc->name : strrchr(scene, '/') + 1)
                 : NULL;
}

const char *output_folder(const kiln_bake_desc *desc, arena *memory, kiln_error *err) {
    static const char label[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    if (desc->name && (!desc->name[0] || desc->name[strspn(desc->name, label)])) {
        fail(err, KILN_BAD_INPUT, "the name \"%s\" may hold only letters, digits, - and _", desc->name);
        return NULL;
    }
    if (desc->name && is_windows_device(desc->name)) {
        fail(err, KILN_BAD_INPUT, "Windows keeps the name \"%s\" for a device; choose another", desc->name);
        return NULL;
    }
    if (desc->out && !desc->out[0]) {
        fail(err, KILN_BAD_INPUT, "the output folder has no name");
        return NULL;
    }
    const char *wanted = desc->out ? desc->out : default_folder(desc, memory, err);
    return wanted ? path_resolve(memory, wanted, err) : NULL;
}

/* The working folder itself is named in full, since a lone volume replaces its folder. */
bool output_choose(bake_run *run, kiln_error *err) {
    arena *memory = &run->memory;
    const char *out = output_folder(run->desc, memory, err), *here = path_resolve(memory, ".", NULL);
    bool is_below = out && here && path_is_inside(out, here) && strcmp(out, here) != 0;
    run->out = is_below ? path_relative(memory, here, out, err) : out;
    run->work_folder = run->out ? path_join(memory, run->out, ".kiln-work", err) : NULL;
    return run->work_folder != NULL;
}

/* The lock lies beside the folder, which may be replaced. Where none can be made, as on a read-only disk, the bake goes
 * on: it may have nothing to write. */
bool output_take_turn(bake_run *run, output_lock *lock, kiln_error *err) {
    arena *memory = &run->memory;
    const char *parent = path_parent(memory, run->out, err), *slash = strrchr(run->out, '/');
    const char *path = parent ? arena_format(memory, err, "%s/.%s.bake", parent, slash ? slash + 1 : run->out) : NULL;
    if (!path || !folder_create(parent, err))
        return false;
    double started = clock_seconds();
    for (bool is_busy, is_told = false; (lock->descriptor = lock_file_try(path, &is_busy)) < 0;) {
        if (!is_busy)
            return true;
        if (!is_told && (is_told = clock_seconds() - started > QUIET_SECONDS))
            report(run->callbacks, KILN_MESSAGE_NOTE, "waiting for another bake of %s to end", run->out);
        if (!report_progress(run->callbacks, "waiting", 0, err))
            return false;
        clock_pause(PAUSE_SECONDS);
    }
    lock->path = path;
    return true;
}

void output_end_turn(const output_lock *lock) {
    if (lock->path)
        lock_file_release(lock->path, lock->descriptor);
}
