#include "export/engines/destination.h"

#include "artifact/folder.h"
#include "artifact/kinds.h"

static bool check_unedited(arena *memory, const char *folder, kiln_error *err) {
    kiln_error fault = {0};
    manifest m;
    manifest_open(&m, &(kiln_source){.folder = folder}, &fault);
    manifest_field files = manifest_get(&m, "files");
    for (uint32_t i = 0, count = field_count(files, 0, UINT32_MAX); i < count && !m.failed; i++) {
        file_entry file = field_file(field_item(files, i));
        const char *path = path_join(memory, folder, file.name, NULL);
        if (!path || path_exists(path))
            manifest_check(&m, &file);
    }
    return manifest_close(&m) ||
           fail_in(err, fault.file, "has changed since it was exported; move it away, or pass --force to replace it");
}

static bool check_empty(arena *memory, const char *folder, kiln_error *err) {
    name_list entries;
    if (!folder_list(memory, folder, &entries, err))
        return false;
    for (uint32_t i = 0; i < entries.count; i++)
        if (entries.names[i][0] != '.')
            return fail_in(err, folder, "holds %s and is not an earlier export; name a new folder, such as %s/kiln",
                           entries.names[i], folder);
    return true;
}

static bool check_existing(arena *memory, const char *folder, bool force, kiln_error *err) {
    const char *resolved = path_resolve(memory, folder, err), *here = path_resolve(memory, ".", NULL);
    if (!resolved)
        return false;
    if (here && strcmp(here, resolved) == 0) /* the caller's shell would be left in the folder that was replaced */
        return fail_in(err, folder, "is the working directory, and an export replaces its folder whole; name another");
    json_t *root = artifact_peek(folder);
    bool is_export = artifact_kind_of(root) == &export_kind;
    json_decref(root);
    return is_export ? force || check_unedited(memory, folder, err) : check_empty(memory, folder, err);
}

bool destination_check(const char *folder, bool force, kiln_error *err) {
    arena scratch = {0};
    bool ok = !path_exists(folder) || check_existing(&scratch, folder, force, err);
    arena_release(&scratch);
    return ok;
}
