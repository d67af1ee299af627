#include "recipe/scene_file/paths.h"

#include "import/asset_path.h"

#include <string.h>

const char *scene_file_root_of(arena *memory, const char *scene_path, kiln_error *err) {
    const char *own = path_parent(memory, scene_path, err);
    const char *start = own ? path_resolve(memory, own, err) : NULL;
    for (const char *folder = start; folder; folder = path_parent(memory, folder, err)) {
        const char *marker = path_join(memory, folder, "project.toml", err);
        if (!marker)
            break;
        if (path_exists(marker))
            return folder == start ? own : folder;
        if (strcmp(folder, "/") == 0)
            return own;
    }
    return NULL;
}

const char *scene_file_path(arena *memory, const scene_file_paths *paths, const char *name, location where,
                            kiln_error *err) {
    if (strchr(name, '\\')) {
        fail_at(err, where, "\"%s\" holds a backslash; write paths with /", name);
        return NULL;
    }
    const char *path = asset_path_in(memory, paths->fence, paths->base, name, err);
    if (!path && paths->is_fenced_in && name[0] && name[0] != '/')
        fail_at(err, where,
                "\"%s\" is read from the project's root, %s, and so leads outside %s; pass the root as --assets", name,
                paths->base, paths->fence);
    if (!path)
        error_locate(err, where);
    return path;
}

bool check_scene_file_path(void *value, const schema_context *context, kiln_error *err) {
    const char **path = value;
    *path = scene_file_path(context->memory, context->owner, *path, (location){0}, err);
    return *path != NULL;
}
