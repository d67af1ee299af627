#include "export/engines/godot/probes/mesh.h"

#include "export/engines/volume.h"

bool mesh_start_volume(probe_mesh *m, size_t probe_count) {
    m->bucket_count = probe_count + 1;
    return (m->buckets = ARENA_NEW(m->memory, uint32_t, m->bucket_count, m->err)) != NULL;
}

static int32_t add_point(probe_mesh *m, vec3 at, point_source source) {
    m->failed = m->failed || !ARENA_APPEND(m->memory, m->points, m->point_count, m->err) ||
                !ARENA_APPEND(m->memory, m->sources, m->source_count, m->err);
    if (m->failed)
        return 0;
    m->points[m->point_count - 1] = at;
    m->sources[m->point_count - 1] = source;
    return (int32_t)m->point_count - 1;
}

static uint32_t *bucket_of(const probe_mesh *m, vec3 at) {
    uint32_t words[3];
    memcpy(words, &at, sizeof words);
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++)
        hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15u;
    return &m->buckets[(hash >> 24) % m->bucket_count];
}

static int32_t find_point(probe_mesh *m, vec3 at, uint32_t probe) {
    uint32_t *bucket = bucket_of(m, at);
    for (uint32_t known = *bucket; known; known = m->sources[known - 1].earlier) {
        uint32_t shown = m->sources[known - 1].probe;
        if (v3_largest(v3_abs(v3_sub(m->points[known - 1], at))) == 0 &&
            (shown == probe || (m->signatures && signatures_match(m->signatures, probe, shown))))
            return (int32_t)known - 1;
    }
    int32_t added = add_point(m, at, (point_source){probe, *bucket});
    *bucket = m->failed ? 0 : m->point_count;
    return added;
}

static mesh_link join_points(probe_mesh *m, const int32_t points[4]) {
    m->failed = m->failed || !ARENA_APPEND(m->memory, m->tetrahedra, m->tetrahedron_count, m->err);
    if (m->failed)
        return NO_LINK;
    memcpy(m->tetrahedra[m->tetrahedron_count - 1], points, sizeof *m->tetrahedra);
    return -(int32_t)m->tetrahedron_count;
}

mesh_link mesh_add_tetrahedron(probe_mesh *m, const vec3 corners[4], const uint32_t probes[4]) {
    int32_t points[4];
    for (int i = 0; i < 4; i++)
        points[i] = find_point(m, corners[i], probes[i]);
    return join_points(m, points);
}

mesh_link mesh_add_split(probe_mesh *m, plane3 cut, mesh_link under, mesh_link over) {
    if (under == NO_LINK || over == NO_LINK)
        return under == NO_LINK ? over : under;
    m->failed = m->failed || !ARENA_APPEND(m->memory, m->nodes, m->node_count, m->err);
    if (m->failed)
        return NO_LINK;
    m->nodes[m->node_count - 1] = (godot_node){cut, over, under};
    return (int32_t)m->node_count - 1;
}

mesh_link mesh_add_box(probe_mesh *m, bounds box, mesh_link inside, mesh_link outside) {
    for (uint32_t side = 0; inside != NO_LINK && side < SIDES; side++)
        inside = mesh_add_split(m, plane_through(side_direction(side), side % 2 ? box.min : box.max), inside, outside);
    return inside == NO_LINK ? outside : inside;
}

/* A corner of the box, and three points so far along its edges that the face between them clears the box. */
mesh_link mesh_add_even(probe_mesh *m, bounds box, uint32_t probe) {
    int32_t points[4];
    for (uint32_t i = 0; i < 4; i++)
        points[i] =
            add_point(m, v3_madd(box.min, axis_direction(i), 3 * v3_largest(bounds_size(box))), (point_source){probe});
    return join_points(m, points);
}

static mesh_link from_the_end(const probe_mesh *m, mesh_link link) {
    return link < 0 ? link : (int32_t)m->node_count - 1 - link;
}

static godot_node node_from_the_end(const probe_mesh *m, godot_node node) {
    return (godot_node){node.plane, from_the_end(m, node.over), from_the_end(m, node.under)};
}

/* Godot starts at the first node, even for a single tetrahedron, and wants a node before its children. */
bool mesh_finish(probe_mesh *m, mesh_link root) {
    mesh_add_split(m, (plane3){axis_direction(0), 0}, root, root);
    for (uint32_t first = 0, end = m->node_count; first < end; first++) {
        godot_node early = m->nodes[first], late = m->nodes[--end];
        m->nodes[first] = node_from_the_end(m, late);
        m->nodes[end] = node_from_the_end(m, early);
    }
    return !m->failed;
}
