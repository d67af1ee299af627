#include "artifact/folder.h"
#include "artifact/kinds.h"

typedef struct scan {
    artifact_visitor *visit;
    void *user;
    uint32_t artifacts, faults;
    kiln_error *first_fault;
} scan;

static void note_fault(scan *s, const kiln_error *fault) {
    if (s->faults++ == 0 && s->first_fault)
        *s->first_fault = *fault;
}

static void visit_artifact(scan *s, const artifact_kind *kind, const char *folder) {
    kiln_error fault = {0};
    if (!s->visit(s->user, kind, folder, &fault))
        note_fault(s, &fault);
    s->artifacts++;
}

/* A manifest.json alone may be anyone's, such as a web page's. */
static bool looks_like_an_artifact(const name_list *entries) {
    for (uint32_t i = 0; i < entries->count; i++)
        if (strcmp(entries->names[i], CHECKSUM_NAME) == 0)
            return true;
    return false;
}

static void scan_folder(scan *s, const char *folder) {
    arena scratch = {0};
    kiln_error fault = {0};
    name_list entries;
    bool ok = folder_list(&scratch, folder, &entries, &fault);
    json_t *root = artifact_peek(folder);
    const artifact_kind *kind = artifact_kind_of(root);
    if (ok && (kind || looks_like_an_artifact(&entries)))
        visit_artifact(s, kind, folder);
    for (uint32_t i = 0; ok && i < entries.count; i++) {
        const char *name = entries.names[i], *path = path_join(&scratch, folder, name, &fault);
        ok = path != NULL;
        if (ok && name[0] != '.' && path_is_folder(path) && !(kind && artifact_owns(kind, root, name)))
            scan_folder(s, path);
    }
    if (!ok)
        note_fault(s, &fault);
    json_decref(root);
    arena_release(&scratch);
}

bool artifact_scan(const char *folder, artifact_visitor *visit, void *user, kiln_error *err) {
    scan s = {.visit = visit, .user = user, .first_fault = err};
    scan_folder(&s, folder);
    return !s.faults && (s.artifacts || fail_in(err, folder, "no artifact in or under this folder"));
}

typedef struct listener {
    void (*found)(void *user, const kiln_verified *artifact);
    void *user;
} listener;

static bool verify_found(void *context, const artifact_kind *kind, const char *folder, kiln_error *fault) {
    const listener *l = context;
    kiln_verified result = {.folder = folder, .kind = kind ? kind->name : NULL};
    bool ok = artifact_verify(kind, folder, &result.bytes, fault);
    result.error = ok ? NULL : fault;
    if (l->found)
        l->found(l->user, &result);
    return ok;
}

bool kiln_verify(const char *folder, void (*found)(void *user, const kiln_verified *artifact), void *user,
                 kiln_error *err) {
    return artifact_scan(folder, verify_found, &(listener){found, user}, err);
}
