#include "export/engines/godot/probes/centres.h"

#include "base/sort.h"
#include "export/engines/adaptive/cubes.h"
#include "scene/mesh_set.h"

/* Metres. A thicker mesh may be a room, whose darkness must stay. A thinner one has no inside. */
static const float THICKEST = 1.2f, THINNEST = 0.005f;
static const float CLEARANCE = 0.03f, BOX_RADIUS = 0.005f;
static const float SLAB_SHARE = 0.25f; /* of its other sides, that a wall or a floor is thick */

typedef struct centre {
    vec3 at;
    uint32_t probe;
    float key; /* for sorting */
} centre;

typedef struct placed_box {
    vec3 middle, half_sides[3];
} placed_box;

static placed_box place_box(bounds own, const transform *placement) {
    placed_box box = {dvec3_relative(transform_point(placement, bounds_middle(own)), (dvec3){0})};
    for (uint32_t axis = 0; axis < 3; axis++) {
        vec3 face = v3_madd(bounds_middle(own), axis_direction(axis), v3_axis(bounds_size(own), axis) / 2);
        box.half_sides[axis] = v3_sub(dvec3_relative(transform_point(placement, face), (dvec3){0}), box.middle);
    }
    return box;
}

static float brightness_of(const light_sample *s) { return luminance(v3_from(s->lanes + SLOPE_LANES)); }
static bool is_black(const light_sample *s) { return brightness_of(s) < BLACK_LEVEL; }

static bool is_black_room(const signed_tree *tree, light_sample *s) {
    return is_black(s) && !sample_is_in_nook(tree, s, SLOPE_LANES + 1);
}

static uint32_t most_alike_probe(const signed_tree *tree, const light_sample *s) {
    uint32_t best = s->probes[0];
    float least = INFINITY;
    for (int i = 0; i < 8; i++) {
        float error = signature_error(&tree->signatures, signature(&tree->signatures, s->probes[i]), s->lanes);
        if (error < least)
            least = error, best = s->probes[i];
    }
    return best;
}

/* Past the middles of the faces across the axes in the bits of `axes`, darkest first. What is black is left out, but
 * for a slab's side on a black room. */
static uint32_t sample_faces(const signed_tree *tree, const placed_box *box, uint32_t axes, light_sample found[SIDES]) {
    uint32_t count = 0;
    for (uint32_t side = 0; side < SIDES; side++) {
        vec3 outward = v3_scale(box->half_sides[side / 2], side % 2 ? -1 : 1);
        light_sample s;
        if (!(axes >> side / 2 & 1) ||
            !sample_tree(tree, v3_madd(v3_add(box->middle, outward), v3_unit(outward), CLEARANCE), &s) ||
            (is_black(&s) && (axes == 7 || !is_black_room(tree, &s))))
            continue;
        uint32_t place = count++;
        for (; place && brightness_of(&s) < brightness_of(&found[place - 1]); place--)
            found[place] = found[place - 1];
        found[place] = s;
    }
    return count;
}

/* A wall or a floor takes its darker side, so that no room gets the open air's light, and anything else the median of
 * its faces. False where the volume will do as it is. */
static bool choose_probe(const signed_tree *tree, const placed_box *box, uint32_t *probe) {
    float sides[3];
    uint32_t thin = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        sides[axis] = 2 * v3_length(box->half_sides[axis]);
        thin = sides[axis] < sides[thin] ? axis : thin;
    }
    bool is_thick = sides[thin] > THICKEST;
    bool is_slab = !is_thick && sides[thin] <= SLAB_SHARE * minf(sides[(thin + 1) % 3], sides[(thin + 2) % 3]);
    light_sample own, faces[SIDES];
    bool has_zone = sample_tree(tree, box->middle, &own), is_unlit = !has_zone || is_black(&own);
    if (sides[thin] < THINNEST || (!is_slab && !is_unlit) || (is_thick && has_zone && is_black_room(tree, &own)))
        return false;
    uint32_t count = sample_faces(tree, box, is_slab ? 1u << thin : 7, faces);
    if (count)
        *probe = most_alike_probe(tree, &faces[is_slab ? 0 : count / 2]);
    return count;
}

static int by_key(const void *a, const void *b) {
    const centre *first = a, *second = b;
    int order = compare_floats(&first->key, &second->key);
    return order ? order : (first->probe > second->probe) - (first->probe < second->probe);
}

static mesh_link add_centres(probe_mesh *m, centre *centres, uint32_t count, mesh_link rest) {
    bounds box = bounds_none();
    for (uint32_t i = 0; i < count; i++)
        box = bounds_with(box, centres[i].at);
    vec3 size = bounds_size(box);
    uint32_t axis = size.x == v3_largest(size) ? 0 : size.y >= size.z ? 1 : 2;
    if (v3_largest(size) <= BOX_RADIUS) {
        float radius = BOX_RADIUS + 1e-6f * v3_largest(v3_abs(centres->at)); /* more than floats round by */
        box = bounds_grown(box, radius);
        return mesh_add_box(m, box, mesh_add_even(m, box, centres->probe), rest);
    }
    for (uint32_t i = 0; i < count; i++)
        centres[i].key = v3_axis(centres[i].at, axis);
    qsort(centres, count, sizeof *centres, by_key);
    /* In the widest gap near the middle, so that no plane passes through a centre. */
    uint32_t cut = 0;
    float best = 0;
    for (uint32_t i = 1; i < count; i++) {
        float gap = minf(centres[i].key - centres[i - 1].key, BOX_RADIUS), score = gap * gap * (float)MIN(i, count - i);
        if (score > best)
            best = score, cut = i;
    }
    plane3 between = {axis_direction(axis), (centres[cut - 1].key + centres[cut].key) / 2};
    mesh_link under = add_centres(m, centres, cut, rest), over = add_centres(m, centres + cut, count - cut, rest);
    return mesh_add_split(m, between, under, over);
}

static bool list_centres(export_writer *w, const world *scene, const signed_tree *tree, arena *memory, centre **centres,
                         uint32_t *count) {
    mesh_set meshes;
    bounds *boxes =
        mesh_set_of(scene, memory, &meshes, w->err) ? ARENA_NEW(memory, bounds, meshes.count, w->err) : NULL;
    for (uint32_t i = 0; boxes && i < meshes.count; i++)
        boxes[i] = mesh_bounds(meshes.meshes[i]);
    bounds whole = volume_box(tree->volume);
    for (uint32_t i = 0; boxes && i < scene->part_count;) {
        const world_part *part = &scene->parts[i];
        bounds own = bounds_none();
        for (; i < scene->part_count && scene->parts[i].object == part->object; i++)
            own = bounds_join(own, boxes[meshes.of_part[i]]);
        placed_box box = place_box(own, &part->placement);
        bool has_probes =
            part->role == ROLE_PROBE_LIT || (part->role == ROLE_STATIC && !w->bake->of[BAKED_LIGHTMAP].count);
        uint32_t probe;
        if (!has_probes || !bounds_meet(&whole, &(bounds){box.middle, box.middle}) || !choose_probe(tree, &box, &probe))
            continue;
        centre *added = ARENA_APPEND(memory, *centres, *count, w->err);
        if (!added)
            return false;
        *added = (centre){box.middle, probe};
    }
    return boxes != NULL;
}

mesh_link mesh_add_centres(export_writer *w, probe_mesh *m, const signed_tree *tree, mesh_link rest) {
    kiln_error fault;
    const world *scene = bake_folder_world(w->bake, &fault);
    if (!scene && (fault.status == KILN_OUT_OF_MEMORY || fault.status == KILN_CANCELLED))
        m->failed = !fail(w->err, fault.status, "%s", fault.message);
    arena memory = {0};
    centre *centres = NULL;
    uint32_t count = 0;
    m->failed = m->failed || (scene && !list_centres(w, scene, tree, &memory, &centres, &count));
    mesh_link link = count && !m->failed ? add_centres(m, centres, count, rest) : rest;
    arena_release(&memory);
    return link;
}
