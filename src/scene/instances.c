#include "scene/instances.h"

#include "base/report.h"
#include "recipe/nearest.h"

#include <stdlib.h>

static int compare_nodes(const void *a, const void *b) {
    const model_node *first = *(const model_node *const *)a, *second = *(const model_node *const *)b;
    int order = strcmp(first->name, second->name);
    return order ? order : (first > second) - (first < second);
}

typedef struct node_range {
    const model_node **first, **end;
} node_range;

static node_range nodes_named(instanced_file *from, const char *name) {
    uint32_t low = 0, count = from->file->node_count;
    if (!from->is_sorted)
        qsort(from->by_name, count, sizeof *from->by_name, compare_nodes);
    from->is_sorted = true;
    uint32_t bounds[2];
    for (int past_equal = 0; past_equal < 2; past_equal++) {
        for (uint32_t high = count; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (strcmp(from->by_name[middle]->name, name) < past_equal)
                low = middle + 1;
            else
                high = middle;
        }
        bounds[past_equal] = low;
    }
    return (node_range){from->by_name + bounds[0], from->by_name + bounds[1]};
}

static bool fail_unknown_node(instanced_file *const *files, uint32_t count, const char *name, location where,
                              kiln_error *err) {
    nearest_name search = {.wanted = name};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t node = 0; node < files[i]->file->node_count; node++)
            nearest_offer(&search, files[i]->file->nodes[node].name);
    return fail_unknown_name(err, where, "glTF node", &search);
}

uint32_t instances_require_node(instanced_file *from, const char *name, location where, uint32_t *matches,
                                kiln_error *err) {
    node_range found = nodes_named(from, name);
    *matches = (uint32_t)(found.end - found.first);
    if (*matches)
        return (uint32_t)(*found.first - from->file->nodes);
    fail_unknown_node(&from, 1, name, where, err);
    return K_NONE;
}

static bool fill_file(instances *c, instanced_file *added, const char *path, kiln_error *err) {
    world *w = c->binder.world;
    arena *scratch = c->binder.scratch;
    model **slot = ARENA_APPEND(&w->memory, w->models, w->model_count, err);
    if (!slot)
        return false;
    const model *file = added->file = *slot = model_load(path, c->binder.recipe->assets, c->callbacks, err);
    if (!file) {
        w->model_count--;
        return false;
    }
    added->number = w->model_count - 1;
    added->roles = ARENA_NEW(scratch, node_role, file->node_count, err);
    added->hidden_materials = ARENA_NEW(scratch, bool, (size_t)file->material_count + 1, err);
    added->by_name = ARENA_NEW(scratch, const model_node *, file->node_count, err);
    added->memos = ARENA_NEW(scratch, degenerate_memo *, file->group_count, err);
    for (uint32_t i = 0; added->by_name && i < file->node_count; i++)
        added->by_name[i] = &file->nodes[i];
    return added->roles && added->hidden_materials && added->by_name && added->memos &&
           binder_add_model(&c->binder, file, &added->bindings, err);
}

instanced_file *instances_load(instances *c, const char *path, location where, kiln_error *err) {
    for (uint32_t i = 0; i < c->file_count; i++)
        if (strcmp(c->files[i]->file->path, path) == 0)
            return c->files[i];
    const char *real_path = require_file(path, where, err) ? path_resolve(c->binder.scratch, path, err) : NULL;
    if (!real_path)
        return NULL;
    for (uint32_t i = 0; i < c->file_count; i++)
        if (strcmp(c->files[i]->real_path, real_path) == 0)
            return c->files[i];
    instanced_file **slot = ARENA_APPEND(c->binder.scratch, c->files, c->file_count, err);
    instanced_file *added = slot ? ARENA_NEW(c->binder.scratch, instanced_file, 1, err) : NULL;
    if (!added)
        return NULL;
    added->real_path = real_path;
    *slot = added;
    return fill_file(c, added, path, err) ? added : NULL;
}

static bool load_listed(instances *c, kiln_error *err) {
    const recipe *r = c->binder.recipe;
    c->listed = ARENA_NEW(c->binder.scratch, instanced_file *, (size_t)r->file.count + 1, err);
    if (!c->listed)
        return false;
    for (uint32_t i = 0; i <= r->file.count; i++) {
        const file_table *listing = i ? &r->file.items[i - 1] : NULL;
        instanced_file *from = listing ? instances_load(c, listing->path, toml_where(listing->source, "path"), err)
                                       : instances_load(c, r->scene, toml_where(r->source, "scene"), err);
        if (!from)
            return false;
        if (!from->listed)
            from->first_listing = listing;
        from->listed = true;
        c->listed[i] = from;
    }
    return true;
}

/* Whether the file has a material of that name. With `hide`, all that have it are hidden. */
static bool find_material(const instances *c, instanced_file *from, const char *name, bool hide) {
    bool found = false;
    for (uint32_t i = 0, count = from->file->material_count; i <= count; i++)
        if (strcmp(binder_name(&c->binder, from->file, i < count ? i : K_NONE), name) == 0) {
            if (!hide)
                return true;
            found = from->hidden_materials[i] = true;
        }
    return found;
}

static bool fail_unknown_material(instanced_file *const *files, uint32_t count, const char *name, location where,
                                  kiln_error *err) {
    nearest_name search = {.wanted = name};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t material = 0; material < files[i]->file->material_count; material++)
            nearest_offer(&search, files[i]->file->materials[material].name);
    return fail_unknown_name(err, where, "glTF material", &search);
}

static bool find_pose(instances *c, const pose_table *pose, posed_node *posed, kiln_error *err) {
    uint32_t matches;
    posed->from = instances_load(c, pose->file, toml_where(pose->source, "file"), err);
    posed->node = posed->from
                      ? instances_require_node(posed->from, pose->node, toml_where(pose->source, "node"), &matches, err)
                      : K_NONE;
    if (posed->node == K_NONE)
        return false;
    posed->from->roles[posed->node].posed = true;
    for (uint32_t i = 0; i < pose->materials.count; i++) {
        const toml_value *swap = &pose->materials.source->items[i];
        if (!find_material(c, posed->from, swap->name, false))
            return fail_unknown_material(&posed->from, 1, swap->name, swap->where, err);
    }
    return true;
}

/* Makes every node of that name, in any file, an emitter of the group, or hides it if the group is 0. */
static bool give_role(instances *c, const toml_value *name, uint32_t emitter_group, kiln_error *err) {
    bool found = false, has_mesh = false;
    for (uint32_t i = 0; i < c->file_count; i++) {
        node_range nodes = nodes_named(c->files[i], name->text);
        for (const model_node **node = nodes.first; node < nodes.end; node++) {
            node_role *role = &c->files[i]->roles[*node - c->files[i]->file->nodes];
            role->emitter_group = emitter_group;
            role->hidden = role->hidden || !emitter_group;
            found = true;
            has_mesh = has_mesh || (*node)->group != K_NONE;
        }
    }
    if (!found)
        return fail_unknown_node(c->files, c->file_count, name->text, name->where, err);
    if (!has_mesh && !emitter_group)
        report(c->callbacks, KILN_MESSAGE_WARNING,
               "%s:%u: the node \"%s\" has no mesh of its own, and shadow_only_nodes does not reach its children",
               name->where.file, name->where.line, name->text);
    return true;
}

static bool hide_material(instances *c, const toml_value *name, kiln_error *err) {
    bool found = false;
    for (uint32_t i = 0; i < c->file_count; i++)
        found = find_material(c, c->files[i], name->text, true) || found;
    return found || fail_unknown_material(c->files, c->file_count, name->text, name->where, err);
}

bool instances_load_recipe(instances *c, kiln_error *err) {
    const recipe *r = c->binder.recipe;
    c->poses = ARENA_NEW(c->binder.scratch, posed_node, r->pose.count, err);
    bool ok = c->poses && load_listed(c, err);
    for (uint32_t i = 0; ok && i < r->pose.count; i++)
        ok = find_pose(c, &r->pose.items[i], &c->poses[i], err);
    for (uint32_t i = 0; ok && i < r->shadow_only_nodes.count; i++)
        ok = give_role(c, &r->shadow_only_nodes.source->items[i], 0, err);
    for (uint32_t i = 0; ok && i < r->shadow_only_materials.count; i++)
        ok = hide_material(c, &r->shadow_only_materials.source->items[i], err);
    for (uint32_t i = 0; ok && i < r->emitter.count; i++)
        ok = !r->emitter.items[i].node || give_role(c, toml_find(r->emitter.items[i].source, "node"), i + 1, err);
    return ok;
}
