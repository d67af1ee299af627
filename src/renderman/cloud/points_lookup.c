/* Queries are answered eight at a time, from a list of candidates that one walk of the tree finds for a whole tile. */
#include "renderman/cloud/points.h"
#include "renderman/lanes.h"

#include <stdlib.h>

enum { GROUP = 8, GROUP_WIDTH = 4, TILE_SIDE = 16, NEAREST = 16, TILE_CANDIDATES = 4096, GROUP_CANDIDATES = 1024 };
static const float REACH_PER_RADIUS = 2.5f;
static const float OFF_PLANE_PENALTY = 16; /* keeps the two sides of a thin wall apart */

struct point_cursor {
    arena memory;
    uint32_t count, capacity;
    /* The candidates. A weight above 1 stands for a whole subtree. */
    float *x, *y, *z, *reach, *weight;
    uint32_t *node;
    /* Those that are near one group, and their distances from its queries. */
    uint32_t *near;
    float (*distance)[GROUP];
};

typedef struct query_group {
    uint32_t count, index[GROUP];
    float x[GROUP], y[GROUP], z[GROUP], nx[GROUP], ny[GROUP], nz[GROUP], blur[GROUP];
    box3 box;
    float least_blur, most_blur;
    bool has_normals;
} query_group;

typedef struct lookup {
    const point_cloud *cloud;
    point_cursor *cursor;
    const kiln_cloud_query *queries;
    float *values;
    bool *found;
} lookup;

typedef struct tree_search {
    float low[3], high[3]; /* the queries' box */
    float blur, limit;     /* a point counts within min(its reach, limit) + blur of the box */
    float coarse_side;     /* a cell smaller than this is stood for by its root */
    float cell_low[3], cell_high[3];
} tree_search;

void point_cursor_free(point_cursor *cursor) {
    if (cursor)
        arena_release(&cursor->memory);
    free(cursor);
}

static bool cursor_reserve(point_cursor *c, uint32_t capacity, kiln_error *err) {
    arena_release(&c->memory);
    *c = (point_cursor){0};
    float *floats = ARENA_NEW(&c->memory, float, (size_t)capacity *(5 + GROUP), err);
    uint32_t *numbers = ARENA_NEW(&c->memory, uint32_t, (size_t)capacity * 2, err);
    if (!floats || !numbers)
        return false;
    size_t n = capacity;
    *c = (point_cursor){c->memory,
                        0,
                        capacity,
                        floats,
                        floats + n,
                        floats + 2 * n,
                        floats + 3 * n,
                        floats + 4 * n,
                        numbers,
                        numbers + n,
                        (float(*)[GROUP])(floats + 5 * n)};
    return true;
}

static inline float gap(float at, float low, float high) { return maxf(maxf(low - at, at - high), 0); }

static inline void offer(const lookup *l, const tree_search *s, uint32_t node, float weight) {
    point_cursor *c = l->cursor;
    const point_record *r = &l->cloud->records[node];
    vec3 p = record_position(r);
    vec3 off = v3(gap(p.x, s->low[0], s->high[0]), gap(p.y, s->low[1], s->high[1]), gap(p.z, s->low[2], s->high[2]));
    float reach = REACH_PER_RADIUS * r->radius;
    uint32_t at = c->count;
    c->x[at] = p.x, c->y[at] = p.y, c->z[at] = p.z;
    c->reach[at] = reach, c->weight[at] = weight, c->node[at] = node;
    c->count += (v3_dot(off, off) < squared(minf(reach, s->limit) + s->blur)) & (reach > 0);
}

static uint32_t subtree_size(uint32_t node, uint32_t count) {
    uint32_t size = 0;
    for (uint32_t width = 1; node <= count; node *= 2, width *= 2)
        size += MIN(width, count + 1 - node);
    return size;
}

static bool cell_is_coarse(const tree_search *s) {
    return v3_largest(v3_sub(v3_from(s->cell_high), v3_from(s->cell_low))) < s->coarse_side;
}

/* False when there are more candidates than `most`. */
static bool visit(const lookup *l, tree_search *s, uint32_t node, uint32_t most) {
    const point_cloud *cloud = l->cloud;
    if (l->cursor->count + 64 > most)
        return false;
    if (s->coarse_side > 0 && cell_is_coarse(s)) {
        offer(l, s, node, (float)subtree_size(node, cloud->count));
        return true;
    }
    if (node >= cloud->summary_count) { /* at most 15 points: testing them all beats deciding */
        for (uint32_t width = 1; node <= cloud->count; node *= 2, width *= 2)
            for (uint32_t i = node; i < MIN(node + width, cloud->count + 1); i++)
                offer(l, s, i, 1);
        return true;
    }
    offer(l, s, node, 1);
    uint32_t axis = cloud->records[node].axis;
    float plane = cloud->records[node].position[axis];
    for (uint32_t upper = 0; upper < 2; upper++) {
        uint32_t child = 2 * node + upper;
        float radius = cloud->largest_radius[child < cloud->summary_count ? child : node];
        float away = upper ? plane - s->high[axis] : s->low[axis] - plane;
        if (away >= minf(REACH_PER_RADIUS * radius, s->limit) + s->blur)
            continue;
        float *side = upper ? &s->cell_low[axis] : &s->cell_high[axis], before = *side;
        *side = plane;
        bool fits = visit(l, s, child, most);
        *side = before;
        if (!fits)
            return false;
    }
    return true;
}

static bool gather(const lookup *l, box3 box, float least_blur, float most_blur, float limit, uint32_t most) {
    tree_search s = {.blur = most_blur, .limit = limit};
    if (least_blur > 4 * l->cloud->least_radius)
        s.coarse_side = least_blur / 5;
    v3_store(box.min, s.low);
    v3_store(box.max, s.high);
    v3_store(l->cloud->bounds.min, s.cell_low);
    v3_store(l->cloud->bounds.max, s.cell_high);
    l->cursor->count = 0;
    return visit(l, &s, 1, most);
}

static inline uint32_t keep_near(point_cursor *c, const query_group *g) {
    uint32_t *near = c->near, count = c->count, kept = 0;
    const float *x = c->x, *y = c->y, *z = c->z, *reach = c->reach;
    box3 box = g->box;
    float blur = g->most_blur;
    for (uint32_t start = 0; start < count; start += 32) {
        uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
        for (uint32_t k = 0; k < 32; k++) {
            size_t i = (size_t)start + k;
            vec3 off =
                v3(gap(x[i], box.min.x, box.max.x), gap(y[i], box.min.y, box.max.y), gap(z[i], box.min.z, box.max.z));
            bits |= (uint32_t)(v3_dot(off, off) < squared(reach[i] + blur)) << k;
        }
        for (bits &= count - start < 32 ? (1u << (count - start)) - 1 : ~0u; bits; bits &= bits - 1)
            near[kept++] = start + (uint32_t)__builtin_ctz(bits);
    }
    return kept;
}

/* For each query of the group: 1 without a normal, else the cosine between its normal and the point's. */
static inline void agreement(const query_group *g, const point_record *r, float *cosine) {
    vec3 n = record_normal(r);
    EACH_LANE
    for (int k = 0; k < GROUP; k++) {
        vec3 facing = v3(g->nx[k], g->ny[k], g->nz[k]);
        cosine[k] = minf(v3_dot(facing, facing), v3_dot(n, n)) > 0 ? v3_dot(facing, n) : 1;
    }
}

/* Fills the distances, infinite out of reach, and for each query the distance of its 16th nearest point. */
static inline void measure(const lookup *l, const query_group *g, uint32_t near_count, float *sixteenth) {
    point_cursor *c = l->cursor;
    float best[NEAREST][GROUP], cosine[GROUP] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (int rank = 0; rank < NEAREST; rank++)
        for (int k = 0; k < GROUP; k++)
            best[rank][k] = INFINITY;
    for (uint32_t i = 0; i < near_count; i++) {
        uint32_t at = c->near[i];
        float x = c->x[at], y = c->y[at], z = c->z[at], reach = c->reach[at], *distance = c->distance[i];
        if (g->has_normals)
            agreement(g, &l->cloud->records[c->node[at]], cosine);
        EACH_LANE
        for (int k = 0; k < GROUP; k++) {
            float dx = x - g->x[k], dy = y - g->y[k], dz = z - g->z[k];
            float off_plane = dx * g->nx[k] + dy * g->ny[k] + dz * g->nz[k];
            float d = sqrtf(dx * dx + dy * dy + dz * dz + OFF_PLANE_PENALTY * off_plane * off_plane);
            distance[k] = d = ((d < reach + g->blur[k]) & (cosine[k] > 0)) ? d : INFINITY;
#pragma GCC unroll 16
            for (int rank = NEAREST - 1; rank > 0; rank--)
                best[rank][k] = minf(best[rank][k], maxf(best[rank - 1][k], d));
            best[0][k] = minf(best[0][k], d);
        }
    }
    memcpy(sixteenth, best[NEAREST - 1], sizeof best[0]);
}

/* Turns the distances into weights, and sums those. */
static inline void weigh(const lookup *l, const query_group *g, uint32_t near_count, const float *sixteenth,
                         float *total) {
    point_cursor *c = l->cursor;
    float cosine[GROUP] = {1, 1, 1, 1, 1, 1, 1, 1}, sum[GROUP] = {0};
    for (uint32_t i = 0; i < near_count; i++) {
        uint32_t at = c->near[i];
        float reach = c->reach[at], weight = c->weight[at], *d = c->distance[i];
        if (g->has_normals)
            agreement(g, &l->cloud->records[c->node[at]], cosine);
        EACH_LANE
        for (int k = 0; k < GROUP; k++) {
            float share = (1 - d[k] / (reach + g->blur[k])) * cosine[k] * weight;
            d[k] = ((d[k] <= sixteenth[k] + g->blur[k]) & (d[k] < INFINITY)) ? share : 0;
            sum[k] += d[k];
        }
    }
    memcpy(total, sum, sizeof sum);
}

/* Answers the group from the cursor's candidates. Returns the first query's distance to its 16th nearest point. */
VECTOR_CLONES static float blend(const lookup *l, const query_group *g) {
    point_cursor *c = l->cursor;
    uint32_t near_count = keep_near(c, g), value_count = l->cloud->value_count;
    float sixteenth[GROUP], total[GROUP];
    measure(l, g, near_count, sixteenth);
    weigh(l, g, near_count, sixteenth, total);
    for (uint32_t first = 0; first < value_count; first += 3) {
        uint32_t taken = MIN(3, value_count - first);
        float sum[3][GROUP] = {{0}};
        for (uint32_t i = 0; i < near_count; i++) {
            const stored_float *values = l->cloud->values + l->cloud->records[c->node[c->near[i]]].first_value + first;
            const float *weight = c->distance[i];
            float a = values[0], b = values[taken > 1], third = values[taken - 1];
            EACH_LANE
            for (int k = 0; k < GROUP; k++) { /* a value that is not a number must not spread beyond its reach */
                uint32_t counts = weight[k] > 0 ? ~0u : 0;
                sum[0][k] += bits_float(float_bits(weight[k] * a) & counts);
                sum[1][k] += bits_float(float_bits(weight[k] * b) & counts);
                sum[2][k] += bits_float(float_bits(weight[k] * third) & counts);
            }
        }
        for (uint32_t k = 0; k < g->count; k++)
            for (uint32_t v = 0; v < taken; v++)
                l->values[(size_t)g->index[k] * value_count + first + v] = total[k] > 0 ? sum[v][k] / total[k] : 0;
    }
    for (uint32_t k = 0; k < g->count; k++)
        l->found[g->index[k]] = total[k] > 0;
    return sixteenth[0];
}

/* Fills in the rest from `count` and `index`. Spare lanes repeat the first query. */
static void group_load(query_group *g, const kiln_cloud_query *queries) {
    g->box = box3_empty();
    g->least_blur = INFINITY, g->most_blur = 0, g->has_normals = false;
    for (uint32_t k = 0; k < GROUP; k++) {
        const kiln_cloud_query *q = &queries[g->index[k < g->count ? k : 0]];
        vec3 p = v3_from(q->position), n = facing_of(v3_from(q->normal));
        g->x[k] = p.x, g->y[k] = p.y, g->z[k] = p.z, g->nx[k] = n.x, g->ny[k] = n.y, g->nz[k] = n.z;
        g->blur[k] = clampf(q->radius * (query_scale(q) - 1), 0, 1e18f);
        g->box = box3_with(g->box, p);
        g->least_blur = minf(g->blur[k], g->least_blur);
        g->most_blur = maxf(g->blur[k], g->most_blur);
        g->has_normals |= v3_dot(n, n) > 0;
    }
}

/* For a query that very many points reach: widens the search until it holds the 16 nearest. */
static bool answer_crowded(const lookup *l, const query_group *g, kiln_error *err) {
    float limit = REACH_PER_RADIUS * l->cloud->least_radius;
    for (;;) {
        if (!gather(l, g->box, g->least_blur, g->most_blur, limit, l->cursor->capacity)) {
            if (!cursor_reserve(l->cursor, 2 * l->cursor->capacity, err))
                return false;
        } else if (blend(l, g) <= limit || limit >= REACH_PER_RADIUS * l->cloud->largest_radius[0]) {
            return true;
        } else {
            limit *= 2;
        }
    }
}

static bool answer_group(const lookup *l, const query_group *g, kiln_error *err) {
    if (gather(l, g->box, g->least_blur, g->most_blur, INFINITY, GROUP_CANDIDATES)) {
        blend(l, g);
        return true;
    }
    if (g->count == 1)
        return answer_crowded(l, g, err);
    for (uint32_t k = 0; k < g->count; k++) {
        query_group alone = {1, {g->index[k]}};
        group_load(&alone, l->queries);
        if (!answer_group(l, &alone, err))
            return false;
    }
    return true;
}

typedef struct query_tile {
    uint32_t first, row_length, width, height, end;
} query_tile;

static uint32_t split_tile(const lookup *l, query_tile t, query_group *groups) {
    uint32_t count = 0, group_width = t.height == 1 ? GROUP : t.width == 1 ? 1 : GROUP_WIDTH;
    uint32_t group_height = GROUP / group_width;
    for (uint32_t top = 0; top < t.height; top += group_height)
        for (uint32_t left = 0; left < t.width; left += group_width) {
            query_group *g = &groups[count];
            g->count = 0;
            for (uint32_t y = top; y < MIN(top + group_height, t.height); y++)
                for (uint32_t x = left; x < MIN(left + group_width, t.width); x++)
                    if (t.first + y * t.row_length + x < t.end)
                        g->index[g->count++] = t.first + y * t.row_length + x;
            if (g->count)
                group_load(&groups[count++], l->queries);
        }
    return count;
}

static bool answer_tile(const lookup *l, query_tile tile, kiln_error *err) {
    query_group groups[(TILE_SIDE + GROUP_WIDTH) * (TILE_SIDE + GROUP_WIDTH) / GROUP];
    uint32_t count = split_tile(l, tile, groups);
    box3 box = box3_empty();
    float least_blur = INFINITY, most_blur = 0;
    for (uint32_t i = 0; i < count; i++) {
        box = box3_union(box, groups[i].box);
        least_blur = minf(groups[i].least_blur, least_blur);
        most_blur = maxf(groups[i].most_blur, most_blur);
    }
    bool shared = count > 1 && gather(l, box, least_blur, most_blur, INFINITY, TILE_CANDIDATES);
    for (uint32_t i = 0; i < count; i++) {
        if (shared)
            blend(l, &groups[i]);
        else if (!answer_group(l, &groups[i], err))
            return false;
    }
    return true;
}

/* A short remainder joins the tile before it. */
static uint32_t tile_length(uint32_t left) { return left <= TILE_SIDE + GROUP_WIDTH ? left : TILE_SIDE; }

bool points_lookup(const point_cloud *cloud, point_cursor **cursor, const kiln_cloud_query *queries, uint32_t count,
                   uint32_t row_length, float *values, bool *found, kiln_error *err) {
    if (!*cursor && !(*cursor = calloc(1, sizeof **cursor)))
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory");
    if (!(*cursor)->capacity && !cursor_reserve(*cursor, TILE_CANDIDATES, err))
        return false;
    const lookup l = {cloud, *cursor, queries, values, found};
    query_tile tile = {.row_length = row_length ? row_length : GROUP_WIDTH, .end = count};
    uint32_t rows = count / tile.row_length + (count % tile.row_length != 0);
    for (uint32_t top = 0; top < rows; top += tile.height) {
        tile.height = tile_length(rows - top);
        for (uint32_t left = 0; left < tile.row_length; left += tile.width) {
            tile.first = top * tile.row_length + left;
            tile.width = tile_length(tile.row_length - left);
            if (!answer_tile(&l, tile, err))
                return false;
        }
    }
    return true;
}
