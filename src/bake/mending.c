#include "bake/mending.h"

#include "bake/output.h"
#include "base/file_output.h"

void mending_add(mending *list, const index_entry *entry) {
    const index_entry **slot = entry->kind == &detail_kind ? &list->detail : &list->first;
    *slot = *slot ? *slot : entry;
}

bool is_baked_alike(const index_entry *a, const index_entry *b) {
    return a->samples == b->samples && a->anchor_count == b->anchor_count &&
           (!a->anchor_count || memcmp(a->anchors, b->anchors, a->anchor_count * sizeof(float)) == 0);
}

static bool would_change_others(const index_entry *entry, const index_list *listed) {
    for (const index_entry *other = listed->items; other < listed->items + listed->count; other++)
        if (other->kind != &detail_kind && !is_baked_alike(entry, other))
            return true;
    return false;
}

static const char *quoted(arena *memory, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./+,";
    if (!word || !word[strspn(word, plain)])
        return word;
    const char *text = "'";
    for (size_t run; text && *word; word += run + (word[run] != 0)) {
        run = strcspn(word, "'");
        text = arena_format(memory, NULL, "%s%.*s%s", text, (int)run, word, word[run] ? "'\\''" : "");
    }
    return text ? arena_format(memory, NULL, "%s'", text) : NULL;
}

static const char *appended(arena *memory, const char *text, const char *option, const char *value) {
    return text && value ? arena_format(memory, NULL, "%s%s%s", text, option, value) : NULL;
}

/* `from` is NULL for the working folder. */
static const char *typed_path(arena *memory, const char *from, const char *path) {
    const char *real = from ? path_resolve(memory, path, NULL) : path;
    return quoted(memory, from && real && path_is_inside(real, from) ? path_relative(memory, from, real, NULL) : real);
}

static const char *with_options(arena *memory, const char *text, const index_entry *entry, const index_list *listed) {
    if (entry->samples)
        text = appended(memory, text, " --samples ", arena_format(memory, NULL, "%u", entry->samples));
    for (uint32_t i = 0; i < entry->anchor_count; i++)
        text = appended(memory, text, i ? "," : " --anchors ", arena_format(memory, NULL, "%.9g", entry->anchors[i]));
    if (entry->kind != &detail_kind && would_change_others(entry, listed))
        text = appended(memory, text, " --only ", quoted(memory, entry->name));
    return appended(memory, text, entry->kind == &detail_kind ? " --detail" : "", " --force");
}

const char *mending_commands(arena *memory, const mending *list, const index_location *at, const kiln_bake_desc *desc) {
    const char *from = output_working_folder(memory, at->folder);
    const char *bake = appended(memory, "kiln bake", " --scene ", typed_path(memory, from, desc->scene));
    if (!path_is_same(desc->assets, desc->scene))
        bake = appended(memory, bake, " --assets ", typed_path(memory, from, desc->assets));
    bake = appended(memory, bake, " --out ", typed_path(memory, from, at->folder));
    const char *text = from ? appended(memory, "", "cd ", quoted(memory, from)) : "";
    const index_entry *const entries[] = {list->first, list->detail};
    for (size_t i = 0; text && i < COUNT_OF(entries); i++)
        if (entries[i])
            text = appended(memory, text, text[0] ? " && " : "",
                            with_options(memory, bake, entries[i], &at->index.artifacts));
    return text ? text : "kiln bake --force";
}
