/* Polygons and subdivision meshes. */
#include "renderman/rib/reader.h"

enum { MOST_CORNERS = 1 << 28 };

static bool take_sizes(rib_reader *rib, rib_request *r, face_list *faces) {
    uint32_t *sizes = NULL;
    if (!take_integers(r, "the numbers of corners", 3, r->memory, &sizes, &faces->count))
        return false;
    uint32_t *starts = ARENA_NEW(reader_memory(rib), uint32_t, (size_t)faces->count + 1, r->err);
    for (uint32_t i = 0; starts && i < faces->count; i++)
        if ((starts[i + 1] = starts[i] + sizes[i]) > MOST_CORNERS)
            return request_fail(r, "a mesh has at most %d corners", MOST_CORNERS);
    return (faces->starts = starts) && (faces->count || request_fail(r, "the mesh has no faces"));
}

static bool take_faces(rib_reader *rib, rib_request *r, face_list *faces) {
    uint32_t *vertices = NULL, count = 0;
    if (!take_sizes(rib, r, faces) ||
        !take_integers(r, "the vertices of the corners", 0, reader_memory(rib), &vertices, &count))
        return false;
    if (count != faces->starts[faces->count])
        return request_fail(r, "the faces have %u corners, but %u vertices are listed", faces->starts[faces->count],
                            count);
    faces->vertices = vertices;
    for (uint32_t i = 0; i < count; i++)
        faces->vertex_count = MAX(faces->vertex_count, vertices[i] + 1);
    return true;
}

/* Exporters often leave unused points at the end. */
static shape *shape_with_points(rib_reader *rib, rib_request *r, face_list *faces) {
    uint32_t given = 0;
    shape *s = count_points(rib, r, &given) ? new_shape(rib, r) : NULL;
    faces->vertex_count = MAX(faces->vertex_count, given);
    return s && find_points(rib, r, s, faces->vertex_count) ? s : NULL;
}

static bool add_polygons(rib_reader *rib, rib_request *r, face_list loops, const uint32_t *loop_counts,
                         uint32_t count) {
    shape *s = shape_with_points(rib, r, &loops);
    return s && shape_from_polygons(reader_memory(rib), s, loops, loop_counts, count, r->err) && add_shape(rib, r, s);
}

/* One polygon, whose corners are its points in order. */
static bool add_lone_polygon(rib_reader *rib, rib_request *r, face_list loops) {
    uint32_t given = 0, corners = loops.starts[loops.count];
    if (!count_points(rib, r, &given))
        return false;
    if (given != corners || given < 3)
        return request_fail(r, "expected %u points, found %u", MAX(corners, 3), given);
    uint32_t *vertices = ARENA_NEW(reader_memory(rib), uint32_t, corners, r->err);
    for (uint32_t i = 0; vertices && i < corners; i++)
        vertices[i] = i;
    return (loops.vertices = vertices) && add_polygons(rib, r, loops, &loops.count, 1);
}

static bool polygon(rib_reader *rib, rib_request *r) {
    uint32_t *starts = ARENA_NEW(reader_memory(rib), uint32_t, 2, r->err);
    return starts && count_points(rib, r, &starts[1]) && add_lone_polygon(rib, r, (face_list){1, .starts = starts});
}

static bool general_polygon(rib_reader *rib, rib_request *r) {
    face_list loops = {0};
    return take_sizes(rib, r, &loops) && add_lone_polygon(rib, r, loops);
}

static bool points_polygons(rib_reader *rib, rib_request *r) {
    face_list faces = {0};
    return take_faces(rib, r, &faces) && add_polygons(rib, r, faces, NULL, faces.count);
}

static bool points_general_polygons(rib_reader *rib, rib_request *r) {
    uint32_t *loop_counts = NULL, count = 0;
    face_list loops = {0};
    if (!take_integers(r, "the numbers of loops", 1, r->memory, &loop_counts, &count) || !take_faces(rib, r, &loops))
        return false;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += loop_counts[i];
    if (total != loops.count)
        return request_fail(r, "the polygons have %llu loops, but %u are listed", (unsigned long long)total,
                            loops.count);
    return add_polygons(rib, r, loops, loop_counts, count);
}

typedef struct tag {
    const char *name;
    const uint32_t *integers;
    const float *floats;
    uint32_t integer_count, float_count;
} tag;

static bool add_tag(rib_reader *rib, rib_request *r, const face_list *faces, tag t, subdivision_tags *tags) {
    enum { HOLE, CREASE, CORNER, BOUNDARY };
    int kind = word_index("hole crease corner interpolateboundary", t.name);
    if (kind < 0)
        session_warn(&rib->run, r->where, "the subdivision tag \"%s\" is not supported, and is ignored", t.name);
    if (kind == BOUNDARY)
        tags->boundary =
            t.integer_count ? (subdivision_boundary)MIN(t.integers[0], BOUNDARY_EDGES) : BOUNDARY_EDGES_AND_CORNERS;
    if ((kind == CREASE || kind == CORNER) && t.float_count != 1 && t.float_count + (kind == CREASE) != t.integer_count)
        return request_fail(r, "a %s takes one sharpness, or one for each of its parts", t.name);
    for (uint32_t i = 0; kind >= 0 && kind != BOUNDARY && i < t.integer_count; i++) {
        if (t.integers[i] >= (kind == HOLE ? faces->count : faces->vertex_count))
            return request_fail(r, "a %s names %s %u, which the mesh does not have", t.name,
                                kind == HOLE ? "face" : "vertex", t.integers[i]);
        int index = (int)t.integers[i];
        if (kind == HOLE) {
            tags->holes[tags->hole_count++] = index;
        } else if (kind == CORNER) {
            tags->corner_sharpness[tags->corner_count] = clampf(t.floats[i % t.float_count], 0, 10);
            tags->corners[tags->corner_count++] = index;
        } else if (i > 0) {
            tags->crease_sharpness[tags->crease_count] = clampf(t.floats[(i - 1) % t.float_count], 0, 10);
            tags->creases[tags->crease_count][0] = (int)t.integers[i - 1];
            tags->creases[tags->crease_count++][1] = index;
        }
    }
    return true;
}

static bool take_tags(rib_reader *rib, rib_request *r, const face_list *faces, subdivision_tags *tags) {
    const rib_argument *names = NULL, *floats = NULL;
    uint32_t *counts = NULL, *integers = NULL, count = 0, integer_count = 0;
    if (!request_has_more(r) || !r->arguments[r->next].is_list)
        return true;
    if (!take_list(r, "the tags", true, &names) ||
        !take_integers(r, "the tags' counts", 0, r->memory, &counts, &count) ||
        !take_integers(r, "the tags' integers", 0, r->memory, &integers, &integer_count) ||
        !take_list(r, "the tags' floats", false, &floats))
        return false;
    if (count != 2 * names->count)
        return request_fail(r, "expected two counts for each tag");
    int *indices = ARENA_NEW(r->memory, int, 4 * (size_t)integer_count, r->err);
    float *sharpness = ARENA_NEW(r->memory, float, 2 * (size_t)integer_count, r->err);
    if (!indices || !sharpness)
        return false;
    *tags = (subdivision_tags){.holes = indices,
                               .corners = indices + integer_count,
                               .creases = (int(*)[2])(indices + 2 * (size_t)integer_count),
                               .corner_sharpness = sharpness,
                               .crease_sharpness = sharpness + integer_count};
    for (uint32_t i = 0, integers_used = 0, floats_used = 0; i < names->count; i++) {
        uint32_t wanted_integers = counts[2 * i], wanted_floats = counts[2 * i + 1];
        if (wanted_integers > integer_count - integers_used || wanted_floats > floats->count - floats_used)
            return request_fail(r, "the tags' counts ask for more integers or floats than there are");
        tag t = {names->texts[i], integers + integers_used, wanted_floats ? floats->numbers + floats_used : NULL,
                 wanted_integers, wanted_floats};
        if (!add_tag(rib, r, faces, t, tags))
            return false;
        integers_used += wanted_integers, floats_used += wanted_floats;
    }
    return true;
}

static bool subdivision_mesh(rib_reader *rib, rib_request *r) {
    int scheme;
    face_list faces = {0};
    subdivision_tags tags = {0};
    if (!take_choice(r, "the scheme", "catmull-clark", &scheme) || !take_faces(rib, r, &faces) ||
        !take_tags(rib, r, &faces, &tags))
        return false;
    surface_list *owned = rib->world ? &rib->world_surfaces : &rib->lasting_surfaces;
    shape *s = shape_with_points(rib, r, &faces);
    subdivision **listed = s ? ARENA_APPEND(reader_memory(rib), owned->surfaces, owned->count, r->err) : NULL;
    if (!listed)
        return false;
    bool ok = shape_from_subdivision(reader_memory(rib), s, faces, &tags, r->err);
    *listed = s->limit;
    if (ok && !s->patch_count && tags.boundary == BOUNDARY_FREE)
        session_warn(
            &rib->run, r->where,
            "every face of this mesh touches its border, so nothing is drawn; add the tag \"interpolateboundary\"");
    return ok && add_shape(rib, r, s);
}

const request_handler mesh_requests[] = {
    {"Polygon", polygon, IN_WORLD_OR_OBJECT},
    {"GeneralPolygon", general_polygon, IN_WORLD_OR_OBJECT},
    {"PointsPolygons", points_polygons, IN_WORLD_OR_OBJECT},
    {"PointsGeneralPolygons", points_general_polygons, IN_WORLD_OR_OBJECT},
    {"SubdivisionMesh", subdivision_mesh, IN_WORLD_OR_OBJECT},
    {0},
};
