#include "bake/audit.h"

#include "bake/listing.h"
#include "bake/mending.h"
#include "base/report.h"

#include <stdlib.h>

typedef struct auditor {
    bake_audit *audit;
    const kiln_callbacks *callbacks;
    const recipe *plain;      /* as it is written */
    const index_entry *setup; /* whose samples and anchors the run's recipe has, or NULL */
    const char *refusal, *refused_folder;
    mending stale, unchecked;
} auditor;

static const char *commands_for(bake_audit *audit, const mending *list) {
    return mending_commands(&audit->run.memory, list, &audit->at, &audit->desc);
}

static const char *folder_of(bake_audit *audit, const index_entry *entry, kiln_error *err) {
    return index_path(&audit->run.memory, audit->at.folder, entry->place, err);
}

bool audit_confirm(bake_audit *audit, const index_entry *entry, kiln_error *err) {
    const char *folder = folder_of(audit, entry, err);
    digest key;
    const artifact_kind *kind = folder ? artifact_identify(folder, &key) : NULL;
    if (!folder || (kind == entry->kind && strcmp(key.hex, entry->key.hex) == 0))
        return folder != NULL;
    if (!kind && path_exists(folder)) /* the reader names the damage */
        return artifact_verify(entry->kind, folder, NULL, err);
    mending list = {0};
    mending_add(&list, entry);
    return fail_in(err, folder, "%s the %s that the bake's index lists; %s%s",
                   kind ? "is not" : "is missing:", entry->kind->name, audit->run.recipe ? "run " : "bake again",
                   audit->run.recipe ? commands_for(audit, &list) : "");
}

/* As the user would type it. */
static const char *shown_path(arena *memory, const char *folder, const char *relative, kiln_error *err) {
    const char *joined = path_join(memory, folder, relative, err), *here = path_resolve(memory, ".", NULL);
    const char *path = joined ? path_resolve(memory, joined, err) : NULL;
    return path && here && path_is_inside(path, here) ? path_relative(memory, here, path, err) : path;
}

static bool is_checkable(const index_entry *entry) { return entry->inputs.revision == INPUTS_REVISION; }

/* A recipe that is there and cannot be read hides whether the bake is current, unless that cannot be told anyway. */
static bool load_recipe(bake_audit *audit, kiln_error *err) {
    bake_index *index = &audit->at.index;
    arena *memory = &index->memory;
    kiln_error *fault = &audit->no_recipe;
    const char *file = index->recipe ? path_join(memory, audit->at.folder, index->recipe, err) : "";
    const char *scene = file && path_exists(file) ? path_parent(memory, index->recipe, err) : file;
    if (scene == file) {
        const char *shown = file && index->recipe ? shown_path(memory, audit->at.folder, index->recipe, err) : file;
        fail_in(fault, audit->at.folder,
                "its recipe %s is missing; move the bake and the scene together, or bake again", shown ? shown : "");
        return shown != NULL;
    }
    if (!scene || !(audit->desc.scene = shown_path(memory, audit->at.folder, scene, err)) ||
        !(audit->desc.assets = shown_path(memory, audit->at.folder, index->assets, err)))
        return false;
    bool is_needed = false;
    for (uint32_t i = 0; i < index->artifacts.count; i++)
        is_needed |= is_checkable(&index->artifacts.items[i]);
    if (is_needed && !path_exists(audit->desc.assets))
        return fail_in(err, audit->at.folder, "its assets folder %s is missing; put it back, or bake again",
                       audit->desc.assets);
    if (run_open(&audit->run, &audit->desc, fault) || (!is_needed && fault->status == KILN_BAD_INPUT))
        return true;
    if (err)
        *err = *fault;
    return false;
}

/* The scene does not depend on samples or anchors, so all these recipes share the run's. */
static bool plan_as_baked(auditor *a, bake_job *job, const index_entry *entry, kiln_error *err) {
    bake_run *run = &a->audit->run;
    if (!is_baked_alike(entry, a->setup ? a->setup : &(index_entry){0})) {
        kiln_bake_desc desc = a->audit->desc;
        desc.samples = entry->samples;
        desc.anchors = entry->anchors;
        desc.anchor_count = entry->anchor_count;
        const recipe *as_baked = recipe_load(&run->memory, &desc, err);
        if (!as_baked)
            return false;
        run->recipe = as_baked;
        a->setup = entry;
    }
    return job_plan(job, err);
}

static bool is_within(const bake_audit *audit, const index_entry *entry) {
    return is_place_within(entry->place, audit->at.place);
}

static bool take(bake_audit *audit, const index_entry *entry, kiln_error *err) {
    const index_entry **slot = ARENA_APPEND(&audit->run.memory, audit->entries, audit->count, err);
    return slot && (*slot = entry);
}

/* The first gives the reason; the rest only decide which commands mend the bake. */
static bool note_stale(auditor *a, const index_entry *entry, const char *refusal, kiln_error *err) {
    mending_add(&a->stale, entry);
    return a->refusal || ((a->refusal = refusal) && (a->refused_folder = folder_of(a->audit, entry, err)));
}

static bool audit_job(auditor *a, bake_job *job, kiln_error *err) {
    bake_audit *audit = a->audit;
    const index_entry *entry = index_named(&audit->at.index.artifacts, job->entry.name);
    if (!is_within(audit, entry ? entry : &job->entry) || (!entry && job->baker == &detail_baker))
        return true;
    if (!entry && index_named(&audit->at.index.unbaked, job->entry.name)) {
        report(a->callbacks, KILN_MESSAGE_WARNING, "%s is left out: it has not been baked yet", job->entry.name);
        return true;
    }
    if (!entry) {
        if (audit->at.index.artifacts.count) { /* so that the command leaves the others as they are */
            const index_entry *other = audit->at.index.artifacts.items;
            job->entry.samples = other->samples;
            job->entry.anchor_count = other->anchor_count;
            job->entry.anchors = other->anchors;
        }
        return note_stale(a, &job->entry,
                          arena_format(&audit->run.memory, err, "the recipe names the %s %s, but it has not been baked",
                                       job->entry.kind->name, job->name),
                          err);
    }
    if (!is_checkable(entry))
        mending_add(&a->unchecked, entry);
    if (!take(audit, entry, err) || (is_checkable(entry) && !plan_as_baked(a, job, entry, err)))
        return false;
    input_changes changes = changes_between(&entry->inputs, &job->entry.inputs);
    return !is_checkable(entry) || !changes.text[0] ||
           note_stale(a, entry,
                      arena_format(&audit->run.memory, err, "its %s changed after it was baked", changes.text), err);
}

static int by_place(const void *a, const void *b) {
    return strcmp((*(const index_entry *const *)a)->place, (*(const index_entry *const *)b)->place);
}

static void sort_entries(bake_audit *audit) {
    if (audit->count)
        qsort(audit->entries, audit->count, sizeof *audit->entries, by_place);
}

static bool audit_recipe(auditor *a, kiln_error *err) {
    bake_audit *audit = a->audit;
    job_list jobs;
    bool ok = jobs_list(&audit->run, &jobs, err);
    for (uint32_t i = 0; ok && i < jobs.count; i++)
        ok = audit_job(a, &jobs.items[i], err);
    audit->run.recipe = a->plain;
    if (!ok || a->refusal)
        return ok && fail_in(err, a->refused_folder, "%s; run %s", a->refusal, commands_for(audit, &a->stale));
    sort_entries(audit);
    const index_list *listed = &audit->at.index.artifacts;
    for (const index_entry *entry = listed->items; entry < listed->items + listed->count; entry++)
        if (is_within(audit, entry) &&
            (!audit->count || !bsearch(&entry, audit->entries, audit->count, sizeof entry, by_place)))
            report(a->callbacks, KILN_MESSAGE_NOTE, "%s is left out: the recipe no longer names it", entry->name);
    const index_entry *old = a->unchecked.first ? a->unchecked.first : a->unchecked.detail;
    const char *folder = old ? folder_of(audit, old, err) : "";
    if (old && folder)
        report(a->callbacks, KILN_MESSAGE_WARNING,
               "%s is from an earlier Kiln, and cannot be checked against its scene; if that has changed, run %s",
               folder, commands_for(audit, &a->unchecked));
    return folder != NULL;
}

static bool take_all(bake_audit *audit, const kiln_callbacks *callbacks, kiln_error *err) {
    char text[sizeof(kiln_error)];
    report(callbacks, KILN_MESSAGE_NOTE, "the bake is not checked against its scene: %s",
           kiln_error_text(&audit->no_recipe, text, sizeof text));
    const index_list *listed = &audit->at.index.artifacts;
    for (const index_entry *entry = listed->items; entry < listed->items + listed->count; entry++)
        if (is_within(audit, entry) && !take(audit, entry, err))
            return false;
    sort_entries(audit);
    return true;
}

/* The recipe's sun stands in where the bake has none, or has several that were just found to agree at its anchors. */
static bool find_sun(bake_audit *audit, kiln_error *err) {
    json_t *sun = NULL;
    bool differ = false;
    for (uint32_t i = 0; i < audit->count; i++) {
        json_t *own = audit->entries[i]->sun;
        differ |= sun && own && !json_equal(sun, own);
        sun = sun ? sun : own;
        audit->live_light = audit->live_light ? audit->live_light : audit->entries[i]->live_light;
    }
    const recipe *r = audit->run.recipe;
    if (differ && !r)
        return fail_in(err, audit->at.folder, "its artifacts were baked under different suns; bake again");
    audit->has_sun = sun || (r && r->scene);
    if (sun && !differ)
        return sun_path_read(sun, &audit->sun) ||
               fail_in(err, audit->at.folder, "the sun in its %s is damaged; bake again", INDEX_NAME);
    if (audit->has_sun)
        audit->sun = sun_path_of(r);
    return true;
}

/* Each is at its artifact's hours. What has no baked light lies beside a lightmap or a volume, so theirs come first. */
static void find_sky(bake_audit *audit) {
    int best = 0;
    for (uint32_t i = 0; i < audit->count; i++) {
        const index_entry *entry = audit->entries[i];
        int rank = entry->kind == &lightmap_kind ? 3 : entry->kind == &probes_kind ? 2 : 1;
        if (entry->sky && rank > best) {
            best = rank;
            audit->sky = entry->sky;
        }
    }
}

static bool lists_anything_within(const bake_audit *audit) {
    const index_list *listed = &audit->at.index.artifacts;
    for (const index_entry *entry = listed->items; entry < listed->items + listed->count; entry++)
        if (is_within(audit, entry))
            return true;
    return strcmp(audit->at.place, ".") == 0;
}

bool audit_open(bake_audit *audit, const char *path, const kiln_callbacks *callbacks, kiln_error *err) {
    *audit = (bake_audit){.desc.callbacks = {callbacks->user, .progress = callbacks->progress}};
    fail_in(&audit->no_recipe, path, "has no %s to lead to its scene; name the folder that `kiln bake` wrote",
            INDEX_NAME);
    bake_index *index = &audit->at.index;
    if (!index_locate(&audit->at, path, &audit->no_recipe)) {
        if (err && !index->is_foreign)
            *err = audit->no_recipe;
        return index->is_foreign;
    }
    if (index->schema == INDEX_ABSENT || (index->schema == INDEX_SCHEMA && !lists_anything_within(audit)))
        return index_refuse_left_over(&audit->at, path, err);
    if (!load_recipe(audit, err))
        return false;
    auditor a = {audit, callbacks, audit->run.recipe};
    audit->run.out = audit->at.folder;
    if (index->schema == INDEX_PATHS_ONLY && a.plain && !listing_adopt(&audit->run, index, err))
        return false;
    audit->is_listed = index->schema == INDEX_SCHEMA || (a.plain && lists_anything_within(audit));
    if (audit->is_listed && !(a.plain ? audit_recipe(&a, err) : take_all(audit, callbacks, err)))
        return false;
    find_sky(audit);
    return find_sun(audit, err);
}

void audit_close(bake_audit *audit) {
    run_close(&audit->run);
    index_close(&audit->at.index);
}

const char *audit_find_volume(arena *memory, const char *path) {
    bake_audit audit = {0};
    const char *found = NULL;
    if (index_locate(&audit.at, path, NULL) && audit.at.index.schema == INDEX_PATHS_ONLY &&
        strcmp(audit.at.place, ".") == 0 && load_recipe(&audit, NULL) && audit.run.recipe) {
        audit.run.out = audit.at.folder;
        if (listing_adopt(&audit.run, &audit.at.index, NULL))
            found = index_only_volume(memory, &audit.at.index, path, NULL);
    }
    audit_close(&audit);
    return found ? found : path;
}
