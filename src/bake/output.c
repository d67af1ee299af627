#include "bake/output.h"

#include "artifact/folder.h"
#include "bake/kept_work.h"
#include "base/json_text.h"
#include "recipe/recipe.h"

#include <string.h>

static const char *callers_root(arena *memory, kiln_error *err) {
    const char *here = path_resolve(memory, ".", err);
    for (const char *folder = here; folder; folder = path_parent(memory, folder, err)) {
        const char *marker = path_join(memory, folder, ".git", err);
        if (marker && path_exists(marker))
            return folder;
        if (strcmp(folder, "/") == 0)
            return here;
    }
    return NULL;
}

static const char *default_folder(bake_run *run, const char *tmp, kiln_error *err) {
    static const char label[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    const char *name = run->desc->name;
    if (name && (!name[0] || name[strspn(name, label)])) {
        fail(err, KILN_BAD_INPUT, "the name \"%s\" may hold only letters, digits, - and _", name);
        return NULL;
    }
    const char *scene = name ? NULL : path_resolve(&run->memory, run->recipe->folder, err);
    if (!name && !scene)
        return NULL;
    return arena_format(&run->memory, err, "%s/bakes/%s", tmp, name ? name : strrchr(scene, '/') + 1);
}

bool output_choose(bake_run *run, kiln_error *err) {
    arena *memory = &run->memory;
    const char *root = run->desc->root ? run->desc->root : callers_root(memory, err);
    const char *tmp = root ? path_join(memory, root, "tmp", err) : NULL;
    tmp = tmp ? path_resolve(memory, tmp, err) : NULL;
    const char *wanted = tmp ? default_folder(run, tmp, err) : NULL;
    wanted = wanted && run->desc->out ? run->desc->out : wanted;
    const char *out = wanted ? path_resolve(memory, wanted, err) : NULL;
    if (!out)
        return false;
    if (!path_is_inside(out, tmp) || strcmp(out, tmp) == 0)
        return fail_in(err, wanted, "the output folder must be inside %s/, such as %s/out", tmp, tmp);
    const char *here = path_resolve(memory, ".", NULL);
    run->out = here && path_is_inside(out, here) ? path_relative(memory, here, out, err) : out;
    run->out = run->out && strcmp(run->out, ".") == 0 ? out : run->out;
    run->work_folder = run->out ? path_join(memory, run->out, ".kiln-work", err) : NULL;
    return run->work_folder != NULL;
}

static const char *seen_from(bake_run *run, const char *out, const char *path, kiln_error *err) {
    const char *resolved = out ? path_resolve(&run->memory, path, err) : NULL;
    return resolved ? path_relative(&run->memory, out, resolved, err) : NULL;
}

static bool note_source(bake_run *run, kiln_error *err) {
    const char *out = path_resolve(&run->memory, run->out, err),
               *path = path_join(&run->memory, run->out, "source.json", err);
    const char *folder = seen_from(run, out, run->recipe->folder, err),
               *assets = seen_from(run, out, run->recipe->assets, err);
    const char *recipe_path = folder ? path_join(&run->memory, folder, "bake.toml", err) : NULL;
    if (!path || !recipe_path || !assets)
        return false;
    json_t *source = json_pack("{ssss}", "recipe", recipe_path, "assets", assets);
    char *text = json_text(&run->memory, source, JSON_INDENT(2), NULL);
    byte_span old;
    bool same = text && file_read(&run->memory, path, 1 << 20, &old, NULL) && strcmp((const char *)old.data, text) == 0;
    bool ok =
        !text || same || file_write(path, text, strlen(text), err); /* JSON cannot hold a path that is not UTF-8 */
    json_decref(source);
    return ok;
}

bool output_finish(bake_run *run, kiln_error *err) {
    if (!path_exists(run->out))
        return true;
    int held = folder_hold(run->out, false); /* another bake may be about to replace a lone volume's folder */
    kept_work_drop(run);
    bool ok = note_source(run, err);
    lock_release(held);
    return ok;
}
