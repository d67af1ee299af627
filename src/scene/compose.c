#include "scene/compose.h"

#include "scene/instances.h"
#include "scene/sphere.h"

enum { MOST_PARTS = 1 << 24 };

/* The scene is walked twice: to count its parts, so that too many are refused at once, and then to place them. */
typedef struct composer {
    instances instances;
    const recipe *recipe;
    world *world;
    bool is_prop;
    bool counting;
    uint64_t counted;
    uint32_t object_count, transform_count;
    uint32_t *emitter_materials; /* per emitter: 1 + its place in the world, or 0 before its first part */
} composer;

/* One appearance of a node and its descendants. */
typedef struct appearance {
    instanced_file *from;
    uint32_t root;
    transform outer; /* acts after the nodes' world transforms */
    const pose_table *pose;
    uint32_t copy, transform_id;
} appearance;

static uint32_t emitter_material(composer *c, uint32_t emitter, kiln_error *err) {
    world *w = c->world;
    if (!c->emitter_materials[emitter]) {
        k_material *added = ARENA_APPEND(&w->memory, w->materials, w->material_count, err);
        if (!added)
            return K_NONE;
        *added = c->recipe->emitter.items[emitter].surface;
        added->emitter_group = emitter + 1;
        c->emitter_materials[emitter] = w->material_count;
    }
    return c->emitter_materials[emitter] - 1;
}

static const mesh *geometry_of(composer *c, instanced_file *from, const world_part *part, kiln_error *err) {
    uint32_t index = from->file->nodes[part->node].group;
    const model_group *group = &from->file->groups[index];
    const mesh *whole = &group->primitives[part->primitive].geometry;
    if (!c->recipe->drop_degenerate)
        return whole;
    degenerate_memo **memos = &from->memos[index];
    if (!*memos)
        *memos = ARENA_NEW(c->instances.binder.scratch, degenerate_memo, group->primitive_count, err);
    return *memos ? without_degenerate(whole, &part->placement, *memos + part->primitive, &c->world->memory, err)
                  : NULL;
}

/* Adds the primitives of one placed node; `part` holds what they share. */
static bool place_object(composer *c, const appearance *how, world_part part, kiln_error *err) {
    instanced_file *from = how->from;
    const model_group *group = &from->file->groups[from->file->nodes[part.node].group];
    uint32_t emitter_group = c->is_prop ? 0 : from->roles[part.node].emitter_group;
    part.object = c->object_count++;
    for (part.primitive = 0; part.primitive < group->primitive_count; part.primitive++) {
        uint32_t material = group->primitives[part.primitive].material;
        if (from->hidden_materials[MIN(material, from->file->material_count)])
            continue;
        part.geometry = geometry_of(c, from, &part, err);
        if (!part.geometry)
            return false;
        if (!part.geometry->triangle_count)
            continue;
        part.material = emitter_group ? emitter_material(c, emitter_group - 1, err)
                                      : binder_bind(&c->instances.binder, &from->bindings, material, how->pose, err);
        if (part.material == K_NONE)
            return false;
        c->world->parts[c->world->part_count++] = part;
    }
    return true;
}

static bool place_lamp(composer *c, k_lamp lamp, const transform *placement, kiln_error *err) {
    lamp.position = dvec3_relative(transform_point(placement, lamp.position), (dvec3){0});
    lamp.direction = v3_unit(transform_vector(placement, lamp.direction));
    lamp.intensity = v3_scale(lamp.intensity, c->recipe->light_scale);
    if (v3_largest(lamp.intensity) == 0)
        return true;
    if (!(v3_sum(lamp.intensity) <= MOST_LIGHT) || !isfinite(v3_sum(lamp.position) + v3_sum(lamp.direction)))
        return fail_at(err, toml_where(c->recipe->source, "light_scale"),
                       "a glTF lamp is brighter than the limit of %g, or has an endless transform", MOST_LIGHT);
    k_lamp *added = ARENA_APPEND(&c->world->memory, c->world->lamps, c->world->lamp_count, err);
    if (added)
        *added = lamp;
    return added != NULL;
}

static bool place_node(composer *c, const appearance *how, uint32_t index, kiln_error *err) {
    const model *file = how->from->file;
    const model_node *node = &file->nodes[index];
    bool has_lamp = node->lamp != K_NONE && !c->is_prop;
    bool has_mesh = node->group != K_NONE && !how->from->roles[index].hidden;
    uint32_t copies = has_mesh ? MAX(node->instance_count, 1) : 0;
    if (c->counting) {
        c->counted += has_lamp + (copies ? (uint64_t)copies * MAX(file->groups[node->group].primitive_count, 1) : 0);
        return c->counted <= MOST_PARTS ||
               fail_in(err, c->recipe->path, "the scene places more than %d meshes and lamps", MOST_PARTS);
    }
    transform placement = transform_multiply(&how->outer, &node->world);
    for (uint32_t i = 0; i < copies; i++) {
        world_part part = {.placement =
                               node->instance_count ? transform_multiply(&placement, &node->instances[i]) : placement,
                           .name = node->name[0] ? node->name : file->groups[node->group].name,
                           .source = file,
                           .node = index,
                           .copy = how->copy * copies + i,
                           .root = c->world->root_count - 1};
        if (!place_object(c, how, part, err))
            return false;
    }
    return !has_lamp || place_lamp(c, file->lamps[node->lamp], &placement, err);
}

static bool note_root(world *w, const appearance *how, kiln_error *err) {
    world_root *added = ARENA_APPEND(&w->memory, w->roots, w->root_count, err);
    if (added)
        *added = (world_root){how->from->number, how->root, how->transform_id, how->pose != NULL, how->outer};
    return added != NULL;
}

static bool place_subtree(composer *c, const appearance *how, kiln_error *err) {
    const model_node *nodes = how->from->file->nodes;
    if (!c->counting && !note_root(c->world, how, err))
        return false;
    for (uint32_t i = how->root; i < nodes[how->root].subtree_end;) {
        bool posed_elsewhere = how->from->roles[i].posed && !c->is_prop && !(how->pose && i == how->root);
        if (!posed_elsewhere && !place_node(c, how, i, err))
            return false;
        i = posed_elsewhere ? nodes[i].subtree_end : i + 1;
    }
    return true;
}

static const double NO_TURN[4] = {0, 0, 0, 1};

/* `listing` is NULL for a file that stays where it is. */
static bool listing_moves(const file_table *listing, const model_node *root) {
    return listing &&
           !(listing->keep_prefix && !strncmp(root->name, listing->keep_prefix, strlen(listing->keep_prefix)));
}

static transform listing_shift(const file_table *listing, const model_node *root) {
    return listing_moves(listing, root) ? transform_from_parts(listing->translation, NO_TURN, (dvec3){1, 1, 1})
                                        : transform_identity();
}

static bool place_file(composer *c, instanced_file *from, const file_table *listing, kiln_error *err) {
    const model_node *nodes = from->file->nodes;
    for (uint32_t root = 0; root < from->file->node_count; root = nodes[root].subtree_end) {
        appearance how = {from, root, listing_shift(listing, &nodes[root]), .copy = from->copies,
                          .transform_id = c->transform_count + listing_moves(listing, &nodes[root])};
        if (!place_subtree(c, &how, err))
            return false;
    }
    from->copies += !c->counting;
    c->transform_count += 2;
    return true;
}

static bool place_pose(composer *c, const pose_table *pose, posed_node posed, kiln_error *err) {
    const model_node *nodes = posed.from->file->nodes, *root = &nodes[posed.node];
    while (root->parent != K_NONE)
        root = &nodes[root->parent];
    const double turn[4] = {0, sin(pose->yaw / 2), 0, cos(pose->yaw / 2)};
    transform shift = listing_shift(posed.from->first_listing, root);
    transform posing = transform_from_parts(pose->translation, turn, pose->scale);
    uint32_t *copies = &posed.from->roles[posed.node].copies;
    appearance how = {posed.from, posed.node, transform_multiply(&posing, &shift), pose, *copies, c->transform_count++};
    *copies += !c->counting;
    return place_subtree(c, &how, err);
}

static bool place_files_and_poses(composer *c, kiln_error *err) {
    const recipe *r = c->recipe;
    for (uint32_t i = 0; i <= r->file.count; i++)
        if (!place_file(c, c->instances.listed[i], i ? &r->file.items[i - 1] : NULL, err))
            return false;
    for (uint32_t i = 0; i < r->pose.count; i++)
        if (!place_pose(c, &r->pose.items[i], c->instances.poses[i], err))
            return false;
    return true;
}

static bool place_emitters(composer *c, kiln_error *err) {
    mesh *sphere = NULL;
    for (uint32_t i = 0; i < c->recipe->emitter.count; i++) {
        const emitter_table *emitter = &c->recipe->emitter.items[i];
        if (emitter->node && !c->emitter_materials[i])
            return fail_at(err, toml_where(emitter->source, "node"),
                           "\"%s\" has no triangles of its own in the bake; name a mesh node that is not shadow-only",
                           emitter->node);
        if (emitter->node)
            continue;
        sphere = sphere ? sphere : sphere_mesh(&c->world->memory, err);
        uint32_t material = sphere ? emitter_material(c, i, err) : K_NONE;
        if (material == K_NONE)
            return false;
        dvec3 size = dvec3_from(v3_all(emitter->radius));
        c->world->parts[c->world->part_count++] =
            (world_part){.geometry = sphere,
                         .placement = transform_from_parts(emitter->position, NO_TURN, size),
                         .material = material,
                         .object = c->object_count++,
                         .name = "emitter"};
    }
    return true;
}

static bool end_counting(composer *c, kiln_error *err) {
    c->counting = false;
    c->transform_count = SCENE_TRANSFORM;
    c->world->parts = ARENA_NEW(&c->world->memory, world_part, c->counted + c->recipe->emitter.count, err);
    return c->world->parts != NULL;
}

static bool begin(composer *c, const recipe *r, const kiln_callbacks *callbacks, arena *scratch, kiln_error *err) {
    *c = (composer){.instances.callbacks = callbacks, .recipe = r, .world = world_create(err), .counting = true};
    c->emitter_materials = ARENA_NEW(scratch, uint32_t, r->emitter.count, err);
    return c->world && c->emitter_materials && binder_open(&c->instances.binder, r, c->world, scratch, err) &&
           (r->scene || fail_in(err, r->path, "the recipe names no scene"));
}

static world *finish(composer *c, bool ok, arena *scratch, kiln_error *err) {
    arena_release(scratch);
    if (ok && world_finish(c->world, err))
        return c->world;
    world_free(c->world);
    return NULL;
}

world *compose_world(const recipe *r, const kiln_callbacks *callbacks, kiln_error *err) {
    arena scratch = {0};
    composer c;
    bool ok = begin(&c, r, callbacks, &scratch, err) && instances_load_recipe(&c.instances, err) &&
              place_files_and_poses(&c, err) && end_counting(&c, err) && place_files_and_poses(&c, err) &&
              place_emitters(&c, err) &&
              (c.world->part_count || fail_at(err, toml_where(r->source, "scene"), "there are no triangles to bake"));
    return finish(&c, ok, &scratch, err);
}

static bool place_prop(composer *c, instanced_file *from, const char *node, location where, kiln_error *err) {
    if (!node)
        return place_file(c, from, NULL, err);
    uint32_t matches;
    appearance how = {from, instances_require_node(from, node, where, &matches, err), transform_identity()};
    if (matches > 1)
        return fail_at(err, where, "%u glTF nodes are named \"%s\"; a prop needs exactly one", matches, node);
    return matches && place_subtree(c, &how, err);
}

world *compose_prop(const recipe *r, const char *node, const char *file, location where,
                    const kiln_callbacks *callbacks, kiln_error *err) {
    arena scratch = {0};
    composer c;
    bool ok = begin(&c, r, callbacks, &scratch, err);
    c.is_prop = true;
    instanced_file *from =
        ok ? instances_load(&c.instances, node ? r->scene : file, node ? toml_where(r->source, "scene") : where, err)
           : NULL;
    bool hides = r->shadow_only_nodes.count || r->shadow_only_materials.count;
    ok = from && (!hides || instances_load_recipe(&c.instances, err)) && place_prop(&c, from, node, where, err) &&
         end_counting(&c, err) && place_prop(&c, from, node, where, err) &&
         (c.world->part_count || fail_at(err, where, "the prop has no triangles"));
    return finish(&c, ok, &scratch, err);
}
