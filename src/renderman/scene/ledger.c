#include "renderman/scene/ledger.h"

typedef struct claim {
    const char *real_path;
    const file_kind *kind;
    file_identity replaced;
} claim;

static bool lists(const identity_list *list, file_identity file) {
    for (uint32_t i = 0; i < list->count; i++)
        if (is_same_file(list->items[i], file))
            return true;
    return false;
}

static bool add_to(ledger *files, identity_list *list, file_identity file, kiln_error *err) {
    file_identity *added = ARENA_APPEND(&files->memory, list->items, list->count, err);
    if (added)
        *added = file;
    return added;
}

static bool refuse_input(const char *path, kiln_error *err) {
    return fail(err, KILN_BAD_INPUT, "%s is read by this run, which would also replace it; write to another name",
                path);
}

bool ledger_read(ledger *files, const char *path, kiln_error *err) {
    file_identity file = file_identity_of(path);
    if (lists(&files->written, file) || lists(&files->inputs, file))
        return true;
    for (uint32_t i = 0; i < files->claim_count; i++)
        if (is_same_file(files->claims[i].replaced, file))
            return refuse_input(path, err);
    return add_to(files, &files->inputs, file, err);
}

bool ledger_check(const ledger *files, const char *path, const char *home, const file_kind *kind, kiln_error *err) {
    if (lists(&files->inputs, file_identity_of(path)))
        return refuse_input(path, err);
    kiln_error cause;
    /* Without a place, so that the error gets that of the request. */
    return output_check(path, home, kind, &cause) ||
           fail(err, cause.status, "%s%s%s", cause.file, cause.file[0] ? ": " : "", cause.message);
}

bool ledger_claim(ledger *files, const char *path, const char *home, const file_kind *kind, kiln_error *err) {
    claim wanted = {path_resolve(&files->memory, path, err), kind, file_identity_of(path)};
    if (!wanted.real_path || !ledger_check(files, path, home, kind, err))
        return false;
    for (uint32_t i = 0; i < files->claim_count; i++)
        if (files->claims[i].kind != kind && strcmp(files->claims[i].real_path, wanted.real_path) == 0)
            return fail(err, KILN_BAD_INPUT, "%s would be written as %s and as %s; give one of them another name", path,
                        files->claims[i].kind->name, kind->name);
    claim *added = ARENA_APPEND(&files->memory, files->claims, files->claim_count, err);
    if (added)
        *added = wanted;
    return added;
}

bool ledger_wrote(ledger *files, const char *path, kiln_error *err) {
    return add_to(files, &files->written, file_identity_of(path), err);
}

void ledger_end_claims(ledger *files) {
    files->claims = NULL;
    files->claim_count = 0;
}

bool ledger_knows(const ledger *files, const char *path) {
    file_identity file = file_identity_of(path);
    return lists(&files->inputs, file) || lists(&files->written, file);
}
