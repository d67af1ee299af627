#include "scene/scene_files.h"

#include "base/report.h"
#include "recipe/nearest.h"
#include "scene/material_binding.h"

static name_range nodes_named(loaded_model *from, const char *name) {
    return name_index_find(name_index_sort(&from->node_names), name);
}

static bool fail_unknown_node(loaded_model *const *files, uint32_t count, const char *name, location where,
                              kiln_error *err) {
    nearest_name search = {.wanted = name};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t node = 0; node < files[i]->file->node_count; node++)
            nearest_offer(&search, files[i]->file->nodes[node].name);
    return fail_unknown_name(err, where, "glTF node", &search);
}

uint32_t require_node(loaded_model *from, const char *name, location where, uint32_t *matches, kiln_error *err) {
    name_range found = nodes_named(from, name);
    *matches = (uint32_t)(found.end - found.first);
    if (found.first != found.end)
        return found.first->number;
    fail_unknown_node(&from, 1, name, where, err);
    return K_NONE;
}

void scene_files_close(scene_files *c) {
    for (uint32_t i = 0; i < c->file_count; i++)
        model_free(c->files[i]->file);
    arena_release(&c->memory);
}

static bool fill_file(scene_files *c, loaded_model *added, const char *path, kiln_error *err) {
    const model *file = added->file = model_load(path, c->recipe->assets, c->callbacks, err);
    if (!file)
        return false;
    added->roles = ARENA_NEW(&c->memory, node_role, file->node_count, err);
    added->hidden_materials = ARENA_NEW(&c->memory, bool, (size_t)file->material_count + 1, err);
    bool ok = added->roles && added->hidden_materials;
    for (uint32_t i = 0; ok && i < file->node_count; i++)
        ok = name_index_add(&added->node_names, file->nodes[i].name, &c->memory, err);
    for (uint32_t i = 0, count = file->material_count; ok && i <= count; i++)
        ok = name_index_add(&added->material_names, material_name(c->recipe, file, i < count ? i : K_NONE), &c->memory,
                            err);
    return ok;
}

loaded_model *scene_files_load(scene_files *c, const char *path, location where, kiln_error *err) {
    for (uint32_t i = 0; i < c->file_count; i++)
        if (strcmp(c->files[i]->file->path, path) == 0)
            return c->files[i];
    const char *real_path = require_file(path, where, err) ? path_resolve(&c->memory, path, err) : NULL;
    if (!real_path)
        return NULL;
    for (uint32_t i = 0; i < c->file_count; i++)
        if (strcmp(c->files[i]->real_path, real_path) == 0)
            return c->files[i];
    loaded_model *added = ARENA_NEW(&c->memory, loaded_model, 1, err);
    if (!added)
        return NULL;
    *added = (loaded_model){.number = c->file_count, .real_path = real_path};
    if (!report_poll(c->callbacks, err) || !fill_file(c, added, path, err) ||
        !ARENA_APPEND(&c->memory, c->files, c->file_count, err)) {
        model_free(added->file);
        return NULL;
    }
    return c->files[added->number] = added;
}

/* A prefix that keeps no root in place is allowed, unless it nearly does. */
static bool check_keep_prefix(const file_table *listing, const model *file, kiln_error *err) {
    const char *prefix = listing->keep_prefix, *near = NULL;
    for (uint32_t root = 0; prefix && root < file->node_count; root = file->nodes[root].subtree_end) {
        const char *name = file->nodes[root].name;
        if (name_starts_with(name, prefix))
            return true;
        near = !near && name_nearly_starts_with(name, prefix) ? name : near;
    }
    return !near ||
           fail_at(err, toml_where(listing->source, "keep_prefix"),
                   "no root node begins with \"%.128s\", but \"%.128s\" nearly does; spell them alike", prefix, near);
}

static bool load_listed(scene_files *c, kiln_error *err) {
    const recipe *r = c->recipe;
    c->listed = ARENA_NEW(&c->memory, loaded_model *, (size_t)r->file.count + 1, err);
    if (!c->listed)
        return false;
    for (uint32_t i = 0; i <= r->file.count; i++) {
        const file_table *listing = i ? &r->file.items[i - 1] : NULL;
        loaded_model *from = listing ? scene_files_load(c, listing->path, toml_where(listing->source, "path"), err)
                                     : scene_files_load(c, r->scene, toml_where(r->source, "scene"), err);
        if (!from || (listing && !check_keep_prefix(listing, from->file, err)))
            return false;
        if (!from->listed)
            from->first_listing = listing;
        from->listed = from->in_scene = true;
        c->listed[i] = from;
    }
    return true;
}

/* Whether the file has a material of that name. With `hide`, all that have it are hidden. */
static bool find_material(loaded_model *from, const char *name, bool hide) {
    name_range found = name_index_find(name_index_sort(&from->material_names), name);
    for (const indexed_name *material = found.first; hide && material != found.end; material++)
        from->hidden_materials[material->number] = true;
    return found.first != found.end;
}

static bool fail_unknown_material(loaded_model *const *files, uint32_t count, const char *name, location where,
                                  kiln_error *err) {
    nearest_name search = {.wanted = name};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t material = 0; material < files[i]->file->material_count; material++)
            nearest_offer(&search, files[i]->file->materials[material].name);
    return fail_unknown_name(err, where, "glTF material", &search);
}

static bool find_pose(scene_files *c, const pose_table *pose, posed_node *posed, kiln_error *err) {
    uint32_t matches;
    posed->from = scene_files_load(c, pose->file, toml_where(pose->source, "file"), err);
    posed->node =
        posed->from ? require_node(posed->from, pose->node, toml_where(pose->source, "node"), &matches, err) : K_NONE;
    if (posed->node == K_NONE)
        return false;
    posed->from->in_scene = true;
    posed->from->roles[posed->node].posed = true;
    for (uint32_t i = 0; i < pose->materials.count; i++) {
        const toml_value *swap = &pose->materials.source->items[i];
        if (!find_material(posed->from, swap->name, false))
            return fail_unknown_material(&posed->from, 1, swap->name, swap->where, err);
    }
    return true;
}

/* Makes every node of that name, in any file, an emitter of the group, or hides it if the group is 0. */
static bool give_role(scene_files *c, const toml_value *name, uint32_t emitter_group, kiln_error *err) {
    bool found = false, has_mesh = false;
    for (uint32_t i = 0; i < c->file_count; i++) {
        if (!c->files[i]->in_scene)
            continue;
        for (name_range named = nodes_named(c->files[i], name->text); named.first != named.end; named.first++) {
            node_role *role = &c->files[i]->roles[named.first->number];
            role->emitter_group = emitter_group;
            role->hidden = role->hidden || !emitter_group;
            found = true;
            has_mesh = has_mesh || c->files[i]->file->nodes[named.first->number].group != K_NONE;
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

static bool hide_material(scene_files *c, const toml_value *name, kiln_error *err) {
    bool found = false;
    for (uint32_t i = 0; i < c->file_count; i++)
        found = find_material(c->files[i], name->text, true) || found;
    return found || fail_unknown_material(c->files, c->file_count, name->text, name->where, err);
}

bool scene_files_load_recipe(scene_files *c, kiln_error *err) {
    const recipe *r = c->recipe;
    if (c->poses)
        return true;
    c->poses = ARENA_NEW(&c->memory, posed_node, r->pose.count, err);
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

loaded_model *scene_files_load_prop(scene_files *c, const char *path, location where, kiln_error *err) {
    const text_list *nodes = &c->recipe->shadow_only_nodes, *materials = &c->recipe->shadow_only_materials;
    if ((nodes->count || materials->count) && !scene_files_load_recipe(c, err))
        return NULL;
    uint32_t known = c->file_count;
    loaded_model *from = scene_files_load(c, path, where, err);
    if (c->file_count == known)
        return from;
    for (uint32_t i = 0; i < nodes->count; i++)
        for (name_range named = nodes_named(from, nodes->items[i]); named.first != named.end; named.first++)
            from->roles[named.first->number].hidden = true;
    for (uint32_t i = 0; i < materials->count; i++)
        find_material(from, materials->items[i], true);
    return from;
}
