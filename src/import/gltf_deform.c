/* Morph targets at their default weights, and skins in the pose that the nodes hold. */
#include "import/gltf.h"

static bool read_joints(gltf *g, const json_t *skin, model_node *node, gltf_pose *pose) {
    gltf_require(g, skin, "joints");
    pose->joint_count = (uint32_t)json_array_size(gltf_array(g, skin, "joints"));
    pose->joints = GLTF_NEW(g, transform, pose->joint_count);
    gltf_accessor *binds = gltf_accessor_of(g, skin, "inverseBindMatrices");
    const float *columns = gltf_floats(g, binds, 16, 16);
    if (binds && binds->count < pose->joint_count)
        return gltf_refuse(g, skin, "inverseBindMatrices", "it has %u matrices for %u joints", binds->count,
                           pose->joint_count);
    /* The joints alone place a skinned mesh, so the node's own transform is undone here. */
    transform to_node = transform_identity();
    if (!transform_invert(&node->world, &to_node))
        node->world = to_node;
    for (size_t i = 0; i < pose->joint_count; i++) {
        uint32_t joint = gltf_index_at(g, skin, "joints", i, "nodes");
        if (g->failed)
            return false;
        transform bind = transform_identity();
        for (int k = 0; columns && k < 12; k++)
            bind.m[k % 3][k / 3] = columns[16 * i + k / 3 * 4 + k % 3];
        transform to_world = transform_multiply(&g->nodes[joint].world, &bind);
        pose->joints[i] = transform_multiply(&to_node, &to_world);
        node->animated |= g->nodes[joint].animated;
    }
    return !g->failed;
}

bool gltf_read_pose(gltf *g, model_node *node, const json_t *source_mesh, gltf_pose *pose) {
    const json_t *json = gltf_element(g, "nodes", node->source_index);
    const json_t *weighted = gltf_member(json, "weights") ? json : source_mesh;
    *pose = (gltf_pose){.weight_count = (uint32_t)json_array_size(gltf_array(g, weighted, "weights"))};
    if (pose->weight_count && (pose->weights = GLTF_NEW(g, double, pose->weight_count)) != NULL)
        gltf_numbers(g, weighted, "weights", pose->weight_count, pose->weights);
    const json_t *skin = gltf_element(g, "skins", gltf_index(g, json, "skin", "skins"));
    return !g->failed && (!skin || read_joints(g, skin, node, pose));
}

/* `base` itself when no target moves it. */
static const void *morph(gltf *g, const json_t *primitive, const gltf_pose *pose, const char *name, const void *base,
                         uint32_t count, uint32_t width) {
    const json_t *targets = gltf_member(primitive, "targets");
    size_t size = (size_t)count * width;
    float *moved = NULL;
    for (size_t t = 0; base && t < MIN(json_array_size(targets), pose->weight_count); t++) {
        float weight = (float)pose->weights[t];
        gltf_accessor *target = weight != 0 ? gltf_attribute(g, NULL, json_array_get(targets, t), name, count) : NULL;
        const float *offsets = gltf_floats(g, target, MIN(width, 3), width);
        if (!offsets)
            continue;
        if (!moved && (moved = GLTF_NEW(g, float, size)) != NULL)
            memcpy(moved, base, size * sizeof *moved);
        for (size_t i = 0; moved && i < size; i += width)
            for (uint32_t c = 0; c < target->components; c++)
                moved[i + c] += weight * offsets[i + c];
    }
    if (moved && !gltf_all_finite(moved, size))
        gltf_refuse(g, primitive, "targets", "they make %s too large for a float", name);
    return moved ? moved : base;
}

enum { MOST_JOINT_SETS = 8 };

typedef struct influences {
    uint32_t set_count;
    const uint32_t *joints[MOST_JOINT_SETS];
    const float *weights[MOST_JOINT_SETS];
} influences;

static influences read_influences(gltf *g, const json_t *primitive, uint32_t count) {
    const json_t *attributes = gltf_member(primitive, "attributes");
    influences found = {0};
    for (uint32_t n = 0;; n = ++found.set_count) {
        attribute_name joints = gltf_attribute_name("JOINTS", n), weights = gltf_attribute_name("WEIGHTS", n);
        if (!gltf_member(attributes, joints.text) || !gltf_require(g, attributes, weights.text))
            return found;
        if (n == MOST_JOINT_SETS) {
            gltf_refuse(g, attributes, joints.text, "the limit is %d joints to a vertex", 4 * MOST_JOINT_SETS);
            return found;
        }
        found.joints[n] = gltf_integers(g, gltf_attribute(g, primitive, attributes, joints.text, count), 4);
        found.weights[n] = gltf_floats(g, gltf_attribute(g, primitive, attributes, weights.text, count), 4, 4);
    }
}

/* The weighted mean of a vertex's joints; the identity when it has none. */
static transform blend_joints(gltf *g, const json_t *primitive, const influences *from, const gltf_pose *pose,
                              size_t vertex) {
    transform sum = {0};
    double total = 0;
    for (uint32_t k = 0; k < 4 * from->set_count; k++) {
        uint32_t joint = from->joints[k / 4][4 * vertex + k % 4];
        double weight = from->weights[k / 4][4 * vertex + k % 4];
        if (weight > 0 && joint >= pose->joint_count)
            gltf_refuse(g, primitive, "attributes", "joint %u is out of range: the skin has %u", joint,
                        pose->joint_count);
        else if (weight > 0) {
            total += weight;
            for (int i = 0; i < 12; i++)
                sum.m[i / 4][i % 4] += weight * pose->joints[joint].m[i / 4][i % 4];
        }
    }
    for (int i = 0; total > 0 && i < 12; i++)
        sum.m[i / 4][i % 4] /= total;
    return total > 0 ? sum : transform_identity();
}

static void skin(gltf *g, const json_t *primitive, const gltf_pose *pose, mesh *geometry) {
    uint32_t count = geometry->vertex_count;
    influences from = read_influences(g, primitive, count);
    if (!from.set_count)
        return;
    vec3 *positions = GLTF_NEW(g, vec3, count), *normals = geometry->normals ? GLTF_NEW(g, vec3, count) : NULL;
    for (size_t i = 0; i < count && !g->failed; i++) {
        transform placement = blend_joints(g, primitive, &from, pose, i);
        positions[i] = dvec3_relative(transform_point(&placement, geometry->positions[i]), (dvec3){0, 0, 0});
        if (normals) {
            transform turn = transform_for_normals(&placement);
            normals[i] = v3_unit(transform_vector(&turn, geometry->normals[i]));
        }
    }
    if (!g->failed && !(gltf_all_finite((const float *)positions, 3 * (size_t)count) &&
                        gltf_all_finite((const float *)normals, normals ? 3 * (size_t)count : 0)))
        gltf_refuse(g, primitive, NULL, "its skin makes a vertex too large for a float");
    geometry->positions = positions;
    geometry->normals = normals;
}

bool gltf_deform(gltf *g, const json_t *primitive, const gltf_pose *pose, const uint32_t uv_sources[2],
                 mesh *geometry) {
    uint32_t count = geometry->vertex_count;
    if (pose->weight_count && gltf_objects(g, primitive, "targets")) {
        geometry->positions = morph(g, primitive, pose, "POSITION", geometry->positions, count, 3);
        geometry->normals = morph(g, primitive, pose, "NORMAL", geometry->normals, count, 3);
        geometry->colors = morph(g, primitive, pose, "COLOR_0", geometry->colors, count, 4);
        for (int set = 0; set < 2; set++) {
            attribute_name name = gltf_attribute_name("TEXCOORD", uv_sources[set]);
            geometry->uvs[set] = morph(g, primitive, pose, name.text, geometry->uvs[set], count, 2);
        }
    }
    if (pose->joints && !g->failed)
        skin(g, primitive, pose, geometry);
    return !g->failed;
}
