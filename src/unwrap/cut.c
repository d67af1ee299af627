/* The only operation is to split an edge, and with it the triangles on both of its sides. A split triangle stays as the
 * parent of its halves, which makes a tree that leads quickly to the pieces under a foot. */
#include "unwrap/cut.h"

#include "unwrap/rank.h"

/* Cutting stops here, so that crossing walls cannot multiply the triangles without bound. */
enum { MOST_PIECES_PER_FOOT = 64 };

typedef struct piece {
    uint32_t vertices[3];
    uint32_t twins[3]; /* corners of pieces, or K_NONE */
    uint32_t halves;   /* the first of two, or 0 while it is whole */
    uint32_t feet[3];  /* one more than the foot that each edge lies under, or 0 */
} piece;

typedef struct cutter {
    arena *memory;
    kiln_error *err;
    float margin;
    uint32_t piece_count, point_count, blend_count;
    piece *pieces;
    vec3 *points; /* per vertex, relative to the walls' origin */
    vertex_blend *blends;
    uint32_t *stack, stack_size, stack_capacity;
    /* The foot in hand. */
    vec3 from, to, along, across, normal;
} cutter;

void blend_vertices(float *elements, uint32_t count, uint32_t width, const vertex_blend *blends, uint32_t blend_count) {
    for (size_t i = 0; i < blend_count; i++)
        for (size_t k = 0; k < width; k++)
            elements[(count + i) * width + k] = mixf(elements[(size_t)blends[i].from * width + k],
                                                     elements[(size_t)blends[i].to * width + k], blends[i].share);
}

static uint32_t add_vertex(cutter *c, vertex_blend blend) {
    if (!ARENA_APPEND(c->memory, c->blends, c->blend_count, c->err) ||
        !ARENA_APPEND(c->memory, c->points, c->point_count, c->err))
        return K_NONE;
    c->blends[c->blend_count - 1] = blend;
    c->points[c->point_count - 1] = v3_mix(c->points[blend.from], c->points[blend.to], blend.share);
    return c->point_count - 1;
}

static uint32_t vertex_at(const cutter *c, uint32_t corner) { return c->pieces[corner / 3].vertices[corner % 3]; }
static uint32_t twin_of(const cutter *c, uint32_t corner) { return c->pieces[corner / 3].twins[corner % 3]; }

static void pair(const cutter *c, uint32_t corner, uint32_t other) {
    c->pieces[corner / 3].twins[corner % 3] = other;
    if (other != K_NONE)
        c->pieces[other / 3].twins[other % 3] = corner;
}

/* Each half's first edge is its part of the split edge. Returns the first half, or 0 on failure. */
static uint32_t split_piece(cutter *c, uint32_t corner, uint32_t middle) {
    uint32_t first = c->piece_count, next = next_corner(corner), previous = previous_corner(corner);
    for (int half = 0; half < 2; half++)
        if (!ARENA_APPEND(c->memory, c->pieces, c->piece_count, c->err))
            return 0;
    c->pieces[first] = (piece){{vertex_at(c, corner), middle, vertex_at(c, previous)}, {K_NONE}};
    c->pieces[first + 1] = (piece){{middle, vertex_at(c, next), vertex_at(c, previous)}, {K_NONE}};
    pair(c, 3 * first + 1, 3 * first + 5);
    pair(c, 3 * first + 2, twin_of(c, previous));
    pair(c, 3 * first + 4, twin_of(c, next));
    return c->pieces[corner / 3].halves = first;
}

static bool split_edge(cutter *c, uint32_t corner, float share) {
    vertex_blend blend = {vertex_at(c, corner), vertex_at(c, next_corner(corner)), share};
    uint32_t twin = twin_of(c, corner), middle = add_vertex(c, blend);
    uint32_t near = middle == K_NONE ? 0 : split_piece(c, corner, middle);
    if (!near || twin == K_NONE)
        return near != 0;
    /* The other side may have vertices of its own. Blending them in the same order gives the very same position. */
    vertex_blend opposite = {vertex_at(c, next_corner(twin)), vertex_at(c, twin), share};
    if (opposite.from != blend.from || opposite.to != blend.to)
        middle = add_vertex(c, opposite);
    uint32_t far = middle == K_NONE ? 0 : split_piece(c, twin, middle);
    if (far) {
        pair(c, 3 * near, 3 * far + 3);
        pair(c, 3 * near + 3, 3 * far);
    }
    return far != 0;
}

/* An edge's ends as distances to the side of the foot and along it. */
typedef struct edge_view {
    float side[2], along[2];
} edge_view;

static edge_view view_edge(const cutter *c, uint32_t corner) {
    vec3 a = v3_sub(c->points[vertex_at(c, corner)], c->from);
    vec3 b = v3_sub(c->points[vertex_at(c, next_corner(corner))], c->from);
    return (edge_view){{v3_dot(a, c->across), v3_dot(b, c->across)}, {v3_dot(a, c->along), v3_dot(b, c->along)}};
}

static bool straddles(const float ends[2], float at, float margin) {
    return minf(ends[0], ends[1]) < at - margin && maxf(ends[0], ends[1]) > at + margin;
}

static bool lies_on_foot(const cutter *c, edge_view e) { return maxf(fabsf(e.side[0]), fabsf(e.side[1])) <= c->margin; }

/* Splits one edge of a whole piece if the foot crosses it, or ends on it. */
static bool split_once(cutter *c, uint32_t number) {
    const float ends[2] = {0, v3_dot(v3_sub(c->to, c->from), c->along)};
    for (uint32_t corner = 3 * number; corner < 3 * number + 3; corner++) {
        edge_view e = view_edge(c, corner);
        if (straddles(e.side, 0, c->margin))
            return split_edge(c, corner, e.side[0] / (e.side[0] - e.side[1]));
        for (int i = 0; i < 2 && lies_on_foot(c, e); i++)
            if (straddles(e.along, ends[i], 2 * c->margin))
                return split_edge(c, corner, (ends[i] - e.along[0]) / (e.along[1] - e.along[0]));
    }
    return true;
}

static void mark_edges(const cutter *c, uint32_t number, uint32_t foot) {
    float length = v3_dot(v3_sub(c->to, c->from), c->along);
    for (uint32_t k = 0; k < 3; k++) {
        edge_view e = view_edge(c, 3 * number + k);
        float middle = (e.along[0] + e.along[1]) / 2;
        if (lies_on_foot(c, e) && middle > 0 && middle < length)
            c->pieces[number].feet[k] = foot + 1;
    }
}

static bool foot_meets(const cutter *c, uint32_t number) {
    const uint32_t *at = c->pieces[number].vertices;
    const vec3 corners[3] = {c->points[at[0]], c->points[at[1]], c->points[at[2]]};
    vec3 from = c->from, to = c->to;
    return clip_to_triangle(corners, c->normal, c->margin, &from, &to) && v3_length(v3_sub(to, from)) > c->margin / 2;
}

static bool push(cutter *c, uint32_t number) {
    if (c->stack_size == c->stack_capacity && !ARENA_APPEND(c->memory, c->stack, c->stack_capacity, c->err))
        return false;
    c->stack[c->stack_size++] = number;
    return true;
}

/* Visits the whole pieces under a foot, to split them while there are fewer than `most`, or else to mark them. */
static bool follow_foot(cutter *c, const foot_list *feet, uint32_t index, uint64_t most) {
    const wall_foot *foot = &feet->items[index];
    const uint32_t *at = c->pieces[foot->triangle].vertices;
    c->normal = v3_unit(v3_cross(v3_unit(v3_sub(c->points[at[1]], c->points[at[0]])),
                                 v3_unit(v3_sub(c->points[at[2]], c->points[at[0]]))));
    c->from = foot->from, c->to = foot->to;
    c->along = v3_unit(v3_sub(foot->to, foot->from));
    c->across = v3_cross(c->normal, c->along);
    bool ok = push(c, foot->triangle);
    while (ok && c->stack_size) {
        uint32_t number = c->stack[--c->stack_size];
        if (!foot_meets(c, number))
            continue;
        if (!c->pieces[number].halves && c->piece_count < most)
            ok = split_once(c, number);
        uint32_t halves = c->pieces[number].halves;
        if (halves)
            ok = ok && push(c, halves) && push(c, halves + 1);
        else if (!most)
            mark_edges(c, number, index);
    }
    return ok;
}

static bool start_cutter(cutter *c, const placed_mesh *placed, const surface *s, dvec3 origin) {
    const mesh *geometry = placed->geometry;
    for (uint32_t v = 0; v < geometry->vertex_count; v++) {
        if (!ARENA_APPEND(c->memory, c->points, c->point_count, c->err))
            return false;
        c->points[v] = dvec3_relative(transform_point(&placed->placement, geometry->positions[v]), origin);
    }
    for (size_t t = 0; t < geometry->triangle_count; t++) {
        piece *added = ARENA_APPEND(c->memory, c->pieces, c->piece_count, c->err);
        if (!added)
            return false;
        memcpy(added->vertices, geometry->indices + 3 * t, sizeof added->vertices);
        memcpy(added->twins, s->twins + 3 * t, sizeof added->twins);
    }
    return true;
}

/* Long feet go first, for fewer slivers. Those of like length are shuffled, which keeps the tree shallow. */
static bool cut_all(cutter *c, const foot_list *feet) {
    ranked *order = ARENA_NEW(c->memory, ranked, feet->count, c->err);
    if (!order)
        return false;
    for (uint32_t i = 0; i < feet->count; i++) {
        float length = v3_length(v3_sub(feet->items[i].to, feet->items[i].from));
        order[i] = (ranked){(float)(i * 2654435769u) * 0x1p-32f - (float)ilogbf(length), i};
    }
    sort_ranked(order, feet->count);
    uint64_t most = MIN(c->piece_count + (uint64_t)MOST_PIECES_PER_FOOT * feet->count, UINT32_MAX / 4);
    for (uint32_t i = 0; i < feet->count; i++)
        if (!follow_foot(c, feet, order[i].item, most))
            return false;
    for (uint32_t i = 0; i < feet->count; i++)
        if (!follow_foot(c, feet, i, 0))
            return false;
    return true;
}

static const vec3 *blended(const cutter *c, const vec3 *source, arena *memory) {
    uint32_t count = c->point_count - c->blend_count;
    vec3 *all = ARENA_NEW(memory, vec3, c->point_count, c->err);
    if (all)
        blend_vertices(memcpy(all, source, count * sizeof *all), count, 3, c->blends, c->blend_count);
    return all;
}

/* A triangle's pieces take its place in the order. */
static bool gather(cutter *c, const mesh *source, arena *memory, cut_mesh *out) {
    size_t count = (c->piece_count + (size_t)source->triangle_count) / 2, written = 0;
    uint32_t *indices = ARENA_NEW(memory, uint32_t, 3 * count, c->err);
    uint32_t *feet = ARENA_NEW(memory, uint32_t, 3 * count, c->err);
    *out = (cut_mesh){{c->point_count, (uint32_t)count, blended(c, source->positions, memory),
                       source->normals ? blended(c, source->normals, memory) : NULL, .indices = indices},
                      c->blend_count,
                      arena_copy(memory, c->blends, c->blend_count * sizeof *c->blends, c->err),
                      feet};
    bool ok = indices && feet && out->blends && out->geometry.positions && (out->geometry.normals || !source->normals);
    for (uint32_t t = 0; ok && t < source->triangle_count; t++)
        for (ok = push(c, t); ok && c->stack_size;) {
            const piece *p = &c->pieces[c->stack[--c->stack_size]];
            if (p->halves)
                ok = push(c, p->halves + 1) && push(c, p->halves);
            for (uint32_t k = 0; k < 3 && !p->halves; k++, written++)
                indices[written] = p->vertices[k], feet[written] = p->feet[k] - 1;
        }
    return ok;
}

bool cut_along_feet(const placed_mesh *placed, const surface *s, const wall_set *walls, const foot_list *feet,
                    arena *memory, cut_mesh *out, kiln_error *err) {
    arena scratch = {0};
    cutter c = {&scratch, err, WALL_TOLERANCE * walls->texel};
    bool ok =
        start_cutter(&c, placed, s, walls->origin) && cut_all(&c, feet) && gather(&c, placed->geometry, memory, out);
    arena_release(&scratch);
    return ok;
}
