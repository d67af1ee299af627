/* Where files are read from and written to. */
#include "renderman/scene/session.h"

#include "import/asset_path.h"

#include <sys/stat.h>

enum { MOST_FOLDERS = 256 };

static bool add_folder(session *s, folder_list *list, const char *folder, kiln_error *err) {
    if (list->count == MOST_FOLDERS)
        return fail(err, KILN_BAD_INPUT, "a search path has at most %d folders", MOST_FOLDERS);
    const char **added = folder ? ARENA_APPEND(&s->memory, list->folders, list->count, err) : NULL;
    return added && (*added = folder);
}

bool session_set_path(session *s, search_kind kind, const char *list, kiln_error *err) {
    folder_list made = {0};
    bool ok = true;
    for (size_t length; ok && *(list += strspn(list, ":;")); list += length) {
        length = strcspn(list, ":;");
        if (length == 1 && *list == '&') {
            for (uint32_t i = 0; ok && i < s->paths[kind].count; i++)
                ok = add_folder(s, &made, s->paths[kind].folders[i], err);
        } else if (length > 1 || *list != '@') { /* the default folders are always searched */
            const char *folder = arena_format(&s->memory, err, "%.*s", (int)length, list);
            ok = add_folder(s, &made, folder, err) &&
                 (folder[0] == '/' || add_folder(s, &made, path_join(&s->memory, s->home, folder, err), err));
        }
    }
    s->paths[kind] = made;
    return ok;
}

/* What an earlier pass wrote comes first for textures and clouds. NULL past the last. */
static const char *folder_at(const session *s, search_kind kind, uint32_t index) {
    if (s->root)
        return index == 0 ? s->home : NULL;
    if (kind == SEARCH_TEXTURE && s->out && index-- == 0)
        return s->out;
    if (index < s->paths[kind].count)
        return s->paths[kind].folders[index];
    index -= s->paths[kind].count;
    return index == 0 ? "." : index == 1 ? s->home : NULL;
}

static bool is_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode);
}

bool session_look_for(const session *s, arena *memory, search_kind kind, const char *name, const char **path,
                      kiln_error *err) {
    const char *folder;
    for (uint32_t i = 0; (folder = folder_at(s, kind, i)); i++) {
        *path = asset_path_in(memory, s->root, folder, name, err);
        if (!*path || is_file(*path))
            return *path;
    }
    *path = NULL;
    return true;
}

path_hint session_spelling_hint(const session *s, search_kind kind, const char *name) {
    arena scratch = {0};
    path_hint hint = {""};
    const char *folder, *path;
    for (uint32_t i = 0; !hint.text[0] && (folder = folder_at(s, kind, i)); i++)
        if ((path = path_join(&scratch, folder, name, NULL)))
            hint = path_spelling_hint(path);
    arena_release(&scratch);
    return hint;
}

const char *session_find(const session *s, arena *memory, search_kind kind, const char *name, const char *also_tried,
                         kiln_error *err) {
    const char *path = NULL;
    if (!session_look_for(s, memory, kind, name, &path, err) || path)
        return path;
    path_hint hint = also_tried ? path_spelling_hint(also_tried) : (path_hint){""};
    fail(err, KILN_BAD_INPUT, "cannot find \"%s\"%s%s", name,
         s->root ? " beside the shader" : " in the working folder, beside the RIB file or on the search path",
         hint.text[0] ? hint.text : session_spelling_hint(s, kind, name).text);
    return NULL;
}

static bool on_shader_path(session *s, const char *path) {
    const char *real = path_resolve(&s->memory, path, NULL), *folder;
    for (uint32_t i = 0; real && (folder = folder_at(s, SEARCH_SHADER, i)); i++) {
        const char *real_folder = path_resolve(&s->memory, s->root ? s->root : folder, NULL);
        if (real_folder && path_is_inside(real, real_folder))
            return true;
    }
    return false;
}

const char *session_find_include(session *s, const char *name, const char *from, kiln_error *err) {
    const char *folder = path_parent(&s->memory, from, err);
    const char *path = folder ? asset_path_in(&s->memory, NULL, folder, name, err) : NULL;
    if (path && !is_file(path))
        path = session_find(s, &s->memory, SEARCH_SHADER, name, path, err);
    if (path && !on_shader_path(s, path)) {
        fail(err, KILN_BAD_INPUT, "\"%s\" lies outside the folders that shaders are read from", name);
        return NULL;
    }
    return path;
}

const char *session_output(const session *s, arena *memory, const char *name, kiln_error *err) {
    if (!s->out || !name[0]) {
        fail(err, KILN_BAD_INPUT, s->out ? "the name of the file to write is empty" : "no file may be written here");
        return NULL;
    }
    if (strchr(name, '\\')) {
        fail(err, KILN_BAD_INPUT, "\"%s\" holds a backslash; write the path with /", name);
        return NULL;
    }
    const char *path = path_join(memory, s->out, name, err);
    const char *real = path ? path_resolve(memory, path, err) : NULL;
    const char *real_out = real ? path_resolve(memory, s->out, err) : NULL;
    if (!real_out)
        return NULL;
    if (!path_is_inside(real, real_out) || same_text(real, real_out)) {
        fail(err, KILN_BAD_INPUT,
             "\"%s\" lies outside %s; files are written only in the working folder or the one named "
             "with --out",
             name, real_out);
        return NULL;
    }
    return strstr(name, "..") ? real : path; /* so that no folder is made on a detour */
}

bool create_parent_folder(const char *path, kiln_error *err) {
    arena scratch = {0};
    const char *folder = path_parent(&scratch, path, err);
    bool ok = folder && folder_create(folder, err);
    arena_release(&scratch);
    return ok;
}
