#include "artifact/folder.h"
#include "artifact/index.h"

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

/* The bake folder that a scan is in. */
typedef struct scanned_bake {
    const bake_index *index;
    const char *folder;
    bool *seen; /* per artifact of the index */
} scanned_bake;

static bool is_current(const scanned_bake *bake, const char *place) {
    const index_entry *listed = index_at(&bake->index->artifacts, place),
                      *old = index_at(&bake->index->left_over, place);
    if (listed)
        bake->seen[listed - bake->index->artifacts.items] = true;
    return listed || !old || !index_entry_is_there(old, bake->folder);
}

static void scan_folder(scan *s, const char *folder, const scanned_bake *bake, const char *place);

static bool scan_entries(scan *s, const char *folder, const scanned_bake *bake, const char *place, arena *scratch,
                         kiln_error *fault) {
    name_list entries;
    bool ok = folder_list(scratch, folder, &entries, fault);
    json_t *root = artifact_peek(folder);
    const artifact_kind *kind = artifact_kind_of(root);
    if (ok && (kind || looks_like_an_artifact(&entries)) && (!bake || is_current(bake, place)))
        visit_artifact(s, kind, folder);
    for (uint32_t i = 0; ok && i < entries.count; i++) {
        const char *name = entries.names[i], *path = path_join(scratch, folder, name, fault),
                   *inner = path_join(scratch, place, name, fault);
        ok = path && inner;
        if (ok && name[0] != '.' && path_is_folder(path) && !(kind && artifact_owns(root, name)))
            scan_folder(s, path, bake, inner);
    }
    json_decref(root);
    return ok;
}

/* `folder` lies at `place` in the bake. */
static bool scan_bake(scan *s, const char *folder, scanned_bake bake, const char *place, arena *scratch,
                      kiln_error *fault) {
    const index_list *listed = &bake.index->artifacts;
    bake.seen = ARENA_NEW(scratch, bool, listed->count, fault);
    bool ok = bake.seen && scan_entries(s, folder, &bake, place, scratch, fault);
    for (uint32_t i = 0; ok && i < listed->count; i++) {
        const char *path = index_path(scratch, bake.folder, listed->items[i].place, fault);
        if ((ok = path != NULL) && !bake.seen[i] && is_place_within(listed->items[i].place, place))
            visit_artifact(s, listed->items[i].kind, path);
    }
    return ok;
}

/* A source.json that is no index may be anyone's. */
static void scan_folder(scan *s, const char *folder, const scanned_bake *bake, const char *place) {
    arena scratch = {0};
    kiln_error fault = {0};
    bake_index index;
    bool is_read = index_read(&index, folder, &fault);
    if (!is_read && index.schema == INDEX_SCHEMA)
        note_fault(s, &fault);
    if (!(is_read && index.schema == INDEX_SCHEMA
              ? scan_bake(s, folder, (scanned_bake){&index, folder}, ".", &scratch, &fault)
              : scan_entries(s, folder, bake, place, &scratch, &fault)))
        note_fault(s, &fault);
    index_close(&index);
    arena_release(&scratch);
}

bool artifact_scan(const char *folder, artifact_visitor *visit, void *user, kiln_error *err) {
    scan s = {.visit = visit, .user = user, .first_fault = err};
    index_location at;
    arena scratch = {0};
    kiln_error fault = {0};
    if (!index_locate(&at, folder, NULL) || at.index.schema != INDEX_SCHEMA || strcmp(at.place, ".") == 0)
        scan_folder(&s, folder, NULL, ".");
    else if (!index_refuse_left_over(&at, folder, &fault) ||
             !scan_bake(&s, folder, (scanned_bake){&at.index, at.folder}, at.place, &scratch, &fault))
        note_fault(&s, &fault);
    arena_release(&scratch);
    index_close(&at.index);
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
