#include "recipe/recipe.h"

#include "base/file.h"
#include "base/path_spelling.h"
#include "import/asset_path.h"
#include "recipe/nearest.h"

#include <dirent.h>
#include <stdlib.h>

bool check_asset_path(void *value, const schema_context *context, kiln_error *err) {
    const char **path = value, *assets = ((const recipe *)context->owner)->assets;
    if (strchr(*path, '\\'))
        return fail(err, KILN_BAD_INPUT, "\"%s\" holds a backslash; write a relative path with /", *path);
    *path = asset_path_in(context->memory, assets, assets, *path, err);
    return *path != NULL;
}

bool check_model_path(void *value, const schema_context *context, kiln_error *err) {
    const char *path = *(const char **)value;
    if (!has_extension(path, ".gltf") && !has_extension(path, ".glb"))
        return fail(err, KILN_BAD_INPUT, "expected a .gltf or .glb file, found \"%s\"", path);
    return check_asset_path(value, context, err);
}

bool require_file(const char *path, location where, kiln_error *err) {
    if (path_exists(path))
        return true;
    path_hint hint = path_spelling_hint(path);
    arena scratch = {0};
    const char *folder = path_parent(&scratch, path, NULL), *slash = strrchr(path, '/');
    struct dirent **entries = NULL;
    int count = folder ? scandir(folder, &entries, NULL, alphasort) : 0;
    nearest_name search = {.wanted = slash ? slash + 1 : path};
    for (int i = 0; i < count; i++)
        if (entries[i]->d_name[0] != '.')
            nearest_offer(&search, entries[i]->d_name);
    if (search.best && search.distance <= 3)
        fail_at(err, where, "there is no file %s%s; did you mean \"%s\"?", path, hint.text, search.best);
    else
        fail_at(err, where, "there is no file %s%s", path, hint.text);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    arena_release(&scratch);
    return false;
}
