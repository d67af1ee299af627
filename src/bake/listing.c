#include "bake/listing.h"

#include "artifact/folder.h"
#include "base/file_output.h"
#include "base/report.h"

/* A scene that is gone may have been moved, so its folder is free to take. */
static bool check_owner(bake_run *run, const bake_index *index, kiln_error *err) {
    arena *memory = &run->memory;
    const char *named = index->recipe ? path_join(memory, run->out, index->recipe, err) : "";
    const char *owner = named && path_exists(named) ? path_parent(memory, named, err) : named;
    if (!owner || owner == named || path_is_same(owner, run->recipe->folder))
        return owner != NULL;
    const char *shown = path_resolve(memory, owner, err);
    return shown &&
           fail_in(err, run->out,
                   "holds the bake of another scene, %s; choose another --name or --out, or delete the folder", shown);
}

static bool check_nesting(const bake_run *run, const job_list *jobs, const index_location *at, kiln_error *err) {
    if (at->place && strcmp(at->place, ".") != 0 && index_at(&at->index.artifacts, at->place))
        return fail_in(err, run->out, "is an artifact of the bake in %s; choose another --out", at->folder);
    for (const bake_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        bake_index inner = {0};
        bool is_bake = job->is_chosen && strcmp(job->entry.place, ".") != 0 &&
                       index_read(&inner, job->target.folder, NULL) && inner.schema != INDEX_ABSENT;
        index_close(&inner);
        if (is_bake)
            return fail_in(err, job->target.folder, "is the folder of another bake; choose another --out");
    }
    return true;
}

bool listing_open(bake_run *run, const job_list *jobs, bake_index *index, kiln_error *err) {
    index_location at;
    *index = (bake_index){0};
    bool ok = index_locate(&at, run->out, err) && check_nesting(run, jobs, &at, err);
    if (ok && at.place && strcmp(at.place, ".") == 0)
        *index = at.index;
    else
        index_close(&at.index);
    return ok && check_owner(run, index, err) && (index->schema != INDEX_PATHS_ONLY || listing_adopt(run, index, err));
}

typedef struct adoption {
    const bake_run *run;
    bake_index *index;
    kiln_error *err;
    bool failed;
} adoption;

/* Under schema 1, a volume was in the output folder only if the recipe baked nothing else at all. */
static bool was_lone_volume(const recipe *r) {
    return r->volumes.count == 1 && !r->prop.count && !r->reflection.count && !r->texture.count &&
           !r->lightmap.source && !r->plates.source && !r->detail.source;
}

static bool adopt(void *context, const artifact_kind *kind, const char *folder, kiln_error *fault) {
    adoption *a = context;
    const recipe *r = a->run->recipe;
    size_t length = strlen(a->run->out);
    const char *place = strcmp(folder, a->run->out) == 0 ? "."
                        : strcmp(a->run->out, ".") == 0  ? folder
                                                         : folder + length + (folder[length] == '/');
    bool is_outer = strcmp(place, ".") == 0;
    const char *own_index = path_join(&a->index->memory, folder, INDEX_NAME, fault);
    if (!own_index || !is_place_for(kind, place) || (!is_outer && path_exists(own_index)))
        return true;
    index_entry entry = {kind, is_outer && r->volumes.count ? r->volumes.items->name : place, place};
    artifact_identify(folder, &entry.key);
    bool is_misplaced = kind == &probes_kind && is_outer != was_lone_volume(r);
    a->failed |= !index_add(a->index, is_misplaced ? &a->index->left_over : &a->index->artifacts, &entry, a->err);
    return true;
}

bool listing_adopt(const bake_run *run, bake_index *index, kiln_error *err) {
    adoption a = {run, index, err};
    artifact_scan(run->out, adopt, &a, NULL);
    return !a.failed;
}

static bool list_jobs(const job_list *jobs, const bake_index *old, bool all_done, bake_index *next, kiln_error *err) {
    bool ok = true;
    for (const bake_job *job = jobs->items; ok && job < jobs->items + jobs->count; job++) {
        const index_entry *before = index_named(&old->artifacts, job->entry.name);
        if (job->is_current || (all_done && job->is_chosen))
            ok = job->is_empty || index_add(next, &next->artifacts, &job->entry, err);
        else if (before)
            ok = index_add(next, &next->artifacts, before, err);
        else if (!job->is_chosen)
            ok = index_add(next, &next->unbaked, &job->entry, err);
    }
    return ok;
}

/* On a file system that ignores letter case, a renamed artifact keeps its folder. */
static bool is_taken(const bake_run *run, bake_index *next, const char *place, const char *folder) {
    for (const index_entry *e = next->artifacts.items; e < next->artifacts.items + next->artifacts.count; e++) {
        const char *other = strcasecmp(e->place, place) ? NULL : index_path(&next->memory, run->out, e->place, NULL);
        if (other && path_is_same(other, folder))
            return true;
    }
    return false;
}

/* What was current may since have been baked again, by a run that was killed before it could list that. */
static bool list_left_over(const bake_run *run, const index_list *from, bool was_current, bake_index *next,
                           kiln_error *err) {
    for (const index_entry *old = from->items; old < from->items + from->count; old++) {
        if (index_at(&next->artifacts, old->place) || index_at(&next->left_over, old->place))
            continue;
        const char *folder = index_path(&next->memory, run->out, old->place, err);
        index_entry entry = {old->kind, old->name, old->place};
        bool is_there = folder && artifact_identify(folder, &entry.key) == old->kind &&
                        (was_current || strcmp(entry.key.hex, old->key.hex) == 0);
        if (!folder ||
            (is_there && !is_taken(run, next, old->place, folder) && !index_add(next, &next->left_over, &entry, err)))
            return false;
    }
    return true;
}

static bool follow(const bake_run *run, const job_list *jobs, const bake_index *old, bool all_done, bake_index *next,
                   kiln_error *err) {
    *next = (bake_index){.schema = INDEX_SCHEMA};
    return list_jobs(jobs, old, all_done, next, err) && list_left_over(run, &old->left_over, false, next, err) &&
           list_left_over(run, &old->artifacts, true, next, err);
}

bool listing_has_left_over(bake_run *run, const job_list *jobs, const bake_index *old, bool *found, kiln_error *err) {
    bake_index next;
    bool ok = follow(run, jobs, old, true, &next, err);
    *found = next.left_over.count > 0;
    index_close(&next);
    return ok;
}

static const char *seen_from(arena *memory, const char *out, const char *path, kiln_error *err) {
    const char *resolved = out ? path_resolve(memory, path, err) : NULL;
    return resolved ? path_relative(memory, out, resolved, err) : NULL;
}

bool listing_write(bake_run *run, const job_list *jobs, const bake_index *old, kiln_error *err) {
    if (!path_exists(run->out))
        return true;
    bake_index next;
    arena *memory = &next.memory;
    const char *out = follow(run, jobs, old, false, &next, err) ? path_resolve(memory, run->out, err) : NULL;
    const char *scene = seen_from(memory, out, run->recipe->folder, err);
    bool ok = scene && (next.recipe = path_join(memory, scene, "bake.toml", err)) &&
              (next.assets = seen_from(memory, out, run->recipe->assets, err)) && index_write(&next, run->out, err);
    index_close(&next);
    return ok;
}

static bool remove_left_over(const bake_run *run, const char *folder, const index_entry *entry, arena *scratch,
                             kiln_error *err) {
    const char *parent = path_parent(scratch, folder, err);
    if (!parent || !store_remove(folder, err))
        return false;
    if (strchr(entry->place, '/'))
        folder_remove_if_empty(parent);
    report(run->callbacks, KILN_MESSAGE_RESULT, "%s: removed the left-over %s", folder, entry->kind->name);
    return true;
}

/* A kill or a deleted index leaves these, and so does a user's copy: they are never removed. */
static bool name_unlisted(const bake_run *run, bake_index *next, const char *outer, kiln_error *err) {
    arena *memory = &next->memory;
    const char *folder = index_path(memory, run->out, outer, err);
    name_list entries = {0};
    if (!folder || !folder_list(memory, folder, &entries, NULL))
        return folder != NULL;
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *place = path_join(memory, outer, entries.names[i], err);
        const char *path = place ? index_path(memory, run->out, place, err) : NULL;
        if (!path)
            return false;
        if (entries.names[i][0] == '.' || index_at(&next->artifacts, place) || index_at(&next->left_over, place) ||
            !path_is_folder(path))
            continue;
        digest key;
        const artifact_kind *kind = artifact_identify(path, &key);
        if (kind && is_place_for(kind, place) && !is_taken(run, next, place, path))
            report(run->callbacks, KILN_MESSAGE_NOTE,
                   "%s: the bake does not list this %s, so it is neither used nor removed", path, kind->name);
        if (!kind && strcmp(outer, ".") == 0 && !name_unlisted(run, next, place, err))
            return false;
    }
    return true;
}

bool listing_finish(bake_run *run, const job_list *jobs, const bake_index *old, bool removes, kiln_error *err) {
    bake_index next;
    bool ok = follow(run, jobs, old, false, &next, err), any = next.left_over.count > 0;
    for (uint32_t i = 0; ok && i < next.left_over.count; i++) {
        const index_entry *entry = &next.left_over.items[i];
        const char *folder = index_path(&next.memory, run->out, entry->place, err);
        ok = folder && (!removes || remove_left_over(run, folder, entry, &next.memory, err));
        if (ok && !removes)
            report(
                run->callbacks, KILN_MESSAGE_NOTE,
                "%s: left over from an earlier bake, the %s %s will not be used; a whole bake with --force removes it",
                folder, entry->kind->name, strcmp(entry->place, ".") ? "there" : "at the top of this folder");
    }
    ok = ok && name_unlisted(run, &next, ".", err);
    index_close(&next);
    return ok && (!any || !removes || listing_write(run, jobs, old, err));
}
