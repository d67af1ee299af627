/* Every texel of a mip sums every texel of mip 0, so nothing speckles. A fast multipole method makes that cheap: both
 * cubes are quadtrees of patches, each patch has 4 x 4 points, and two patches that are small for their distance
 * meet through those points alone. A leaf's points are its texels; a larger patch's are Chebyshev points. */
#include "bake/reflection/mips.h"

#include "artifact/reflection.h"
#include "base/cube.h"
#include "base/half.h"

enum { SIDE = 4, POINTS = SIDE * SIDE, CUBES_AT_ONCE = 4, TASK_DEPTH = 2 };
/* Ones give the filter's own sum. The colours of each cube follow. */
enum { CHANNEL_ONES, CHANNEL_ALPHA, CHANNEL_COLORS, MOST_CHANNELS = CHANNEL_COLORS + 3 * CUBES_AT_ONCE };

/* A patch's radius, at most, over the distance in which the filter changes much. */
#define SMALL_ENOUGH 0.34f
/* The cube's own warp limits that distance. */
#define LONGEST_REACH 1.5f
/* Interpolation rounds off the filter's kink at the horizon. This bounds the light that it may misplace there. */
#define HORIZON_SLACK 0.2f

typedef float point_values[POINTS];
typedef struct point_matrix {
    _Alignas(64) point_values weights[POINTS]; /* [from][to] */
} point_matrix;

typedef struct patch {
    point_values x, y, z;
    vec3 centre;
    float radius;
    float glare;                      /* its light, over the radiance of the cube's dark side */
    uint32_t face, column, row, span; /* in texels */
} patch;

/* The six faces come first, and the quarters of patch i from 6 + 4 i. */
typedef struct patch_tree {
    uint32_t side, depth, channels;
    patch *patches;
    point_values *values; /* [patch][channel] */
} patch_tree;

typedef struct filter {
    patch_tree source, target;
    float alpha_squared;
    point_matrix up[2][4], down[2][4]; /* [the quarter is a leaf][quarter] */
} filter;

static const float chebyshev_points[SIDE] = {0.0380602f, 0.3086583f, 0.6913417f, 0.9619398f};
static const float texel_points[SIDE] = {0.125f, 0.375f, 0.625f, 0.875f};

static uint32_t first_at(uint32_t depth) { return (2u << 2 * depth) - 2; }
static uint32_t quarter_of(uint32_t index, uint32_t quarter) { return 6 + 4 * index + quarter; }
static bool is_leaf(const patch_tree *tree, uint32_t index) { return index >= first_at(tree->depth); }
static point_values *values_of(const patch_tree *tree, uint32_t index) {
    return tree->values + (size_t)index * tree->channels;
}

static float lagrange(int point, float at) {
    float weight = 1;
    for (int other = 0; other < SIDE; other++)
        if (other != point)
            weight *= (at - chebyshev_points[other]) / (chebyshev_points[point] - chebyshev_points[other]);
    return weight;
}

static void prepare_interpolation(filter *f, bool leaf, int quarter) {
    const float *points = leaf ? texel_points : chebyshev_points;
    for (int outer = 0; outer < POINTS; outer++)
        for (int inner = 0; inner < POINTS; inner++)
            f->up[leaf][quarter].weights[inner][outer] = f->down[leaf][quarter].weights[outer][inner] =
                lagrange(outer % SIDE, ((float)(quarter & 1) + points[inner % SIDE]) / 2) *
                lagrange(outer / SIDE, ((float)(quarter >> 1) + points[inner / SIDE]) / 2);
}

/* Eight floats at any alignment. The compiler splits them where the processor's vectors are narrower. */
typedef float lanes __attribute__((vector_size(32), aligned(4), may_alias));

VECTOR_CLONES static void add_product(const point_matrix *matrix, point_values *from, point_values *to,
                                      uint32_t channels) {
    for (int start = 0; start < POINTS; start += 8) {
        lanes weights[POINTS]; /* mostly in registers, for all the channels */
        for (int i = 0; i < POINTS; i++)
            weights[i] = *(const lanes *)&matrix->weights[i][start];
        for (uint32_t c = 0; c < channels; c++) {
            lanes even = *(lanes *)&to[c][start], odd = {0};
            for (int i = 0; i < POINTS; i += 2) {
                even += weights[i] * from[c][i];
                odd += weights[i + 1] * from[c][i + 1];
            }
            *(lanes *)&to[c][start] = even + odd;
        }
    }
}

/* GGX's distribution times the cosine, with the normal and the view both along the target's direction. */
VECTOR_CLONES static void weigh(const patch *source, const patch *target, float alpha_squared,
                                point_matrix *restrict matrix) {
    float base = (1 + alpha_squared) / 2, slope = (1 - alpha_squared) / 2;
    for (int i = 0; i < POINTS; i++)
#pragma omp simd
        for (int j = 0; j < POINTS; j++) {
            float cosine = source->x[i] * target->x[j] + source->y[i] * target->y[j] + source->z[i] * target->z[j];
            matrix->weights[i][j] = maxf(cosine, 0) / squared(base - slope * cosine);
        }
}

static vec3 patch_direction(const patch *p, uint32_t side, float across, float down) {
    float scale = 2 / (float)side;
    return v3_unit(cube_direction(p->face, ((float)p->column + across * (float)p->span) * scale - 1,
                                  1 - ((float)p->row + down * (float)p->span) * scale));
}

/* The faces of the last two mips have fewer texels than a leaf has points, so there the points repeat. */
static size_t texel_of(const patch *leaf, uint32_t side, uint32_t point) {
    return ((size_t)leaf->face * side + leaf->row + point / SIDE % leaf->span) * side + leaf->column +
           point % SIDE % leaf->span;
}

static void place_patch(const patch_tree *tree, uint32_t index) {
    patch *p = &tree->patches[index];
    *p = (patch){.face = index, .span = tree->side};
    if (index >= 6) {
        const patch *parent = &tree->patches[(index - 6) / 4];
        uint32_t quarter = (index - 6) % 4, span = parent->span / 2;
        *p = (patch){.face = parent->face,
                     .column = parent->column + (quarter & 1) * span,
                     .row = parent->row + (quarter >> 1) * span,
                     .span = span};
    }
    float along[SIDE];
    for (uint32_t i = 0; i < SIDE; i++)
        along[i] = is_leaf(tree, index) ? ((float)(i % p->span) + 0.5f) / (float)p->span : chebyshev_points[i];
    p->centre = patch_direction(p, tree->side, 0.5f, 0.5f);
    for (uint32_t i = 0; i < POINTS; i++) {
        vec3 d = patch_direction(p, tree->side, along[i % SIDE], along[i / SIDE]);
        p->x[i] = d.x;
        p->y[i] = d.y;
        p->z[i] = d.z;
        p->radius = maxf(p->radius, v3_length(v3_sub(d, p->centre)));
    }
    if (!is_leaf(tree, index)) /* out to the corners, which the points stop short of */
        p->radius *= 1.1f;
    memset(values_of(tree, index), 0, tree->channels * sizeof(point_values));
}

static void shape_tree(patch_tree *tree, uint32_t side) {
    tree->side = side;
    tree->depth = side > SIDE ? cube_mip_count(side / SIDE) - 1 : 0;
    for (uint32_t depth = 0; depth <= tree->depth; depth++)
#pragma omp parallel for if (depth > TASK_DEPTH)
        for (uint32_t i = first_at(depth); i < first_at(depth + 1); i++)
            place_patch(tree, i);
}

static size_t patch_count(uint32_t side) { return MAX(8 * (size_t)side * side / POINTS, 6); }

static bool allocate_tree(patch_tree *tree, uint32_t side, uint32_t channels, arena *memory, kiln_error *err) {
    size_t count = patch_count(side);
    tree->patches = ARENA_NEW(memory, patch, count, err);
    tree->values = ARENA_NEW(memory, point_values, count * channels, err);
    return tree->patches && tree->values;
}

static void read_leaf(const patch_tree *tree, uint32_t index, uint16_t *const *cubes) {
    const patch *p = &tree->patches[index];
    point_values *values = values_of(tree, index);
    for (uint32_t i = 0; i < POINTS; i++) {
        float depth = v3_largest(v3_abs(v3(p->x[i], p->y[i], p->z[i])));
        float solid_angle = depth * squared(2 * depth / (float)tree->side);
        size_t at = 4 * texel_of(p, tree->side, i);
        values[CHANNEL_ONES][i] = solid_angle;
        values[CHANNEL_ALPHA][i] = solid_angle * half_to_float(cubes[0][at + 3]);
        for (uint32_t c = 0; c < tree->channels - CHANNEL_COLORS; c++)
            values[CHANNEL_COLORS + c][i] = solid_angle * half_to_float(cubes[c / 3][at + c % 3]);
    }
}

static float light_in(const patch_tree *tree, uint32_t index, uint32_t channel) {
    float sum = 0;
    for (int i = 0; i < POINTS; i++)
        sum += values_of(tree, index)[channel][i];
    return sum;
}

static void rate_glare(const patch_tree *tree) {
    float per_dark_side[MOST_CHANNELS];
    for (uint32_t c = 0; c < tree->channels; c++) {
        float darkest = INFINITY, total = 0;
        for (uint32_t face = 0; face < 6; face++) {
            darkest = minf(darkest, light_in(tree, face, c));
            total += light_in(tree, face, c);
        }
        per_dark_side[c] =
            4 * PI_F / (6 * darkest + 1e-4f * total + 1e-20f); /* a black side must not cost unending work */
    }
#pragma omp parallel for
    for (uint32_t i = 0; i < first_at(tree->depth + 1); i++)
        for (uint32_t c = 0; c < tree->channels; c++)
            tree->patches[i].glare = maxf(tree->patches[i].glare, light_in(tree, i, c) * per_dark_side[c]);
}

static void read_source(const filter *f, uint16_t *const *cubes) {
    const patch_tree *tree = &f->source;
    for (uint32_t depth = tree->depth + 1; depth-- > 0;)
#pragma omp parallel for if (depth > TASK_DEPTH)
        for (uint32_t i = first_at(depth); i < first_at(depth + 1); i++) {
            if (depth == tree->depth)
                read_leaf(tree, i, cubes);
            for (uint32_t q = 0; q < 4 && depth < tree->depth; q++)
                add_product(&f->up[depth + 1 == tree->depth][q], values_of(tree, quarter_of(i, q)), values_of(tree, i),
                            tree->channels);
        }
    rate_glare(tree);
}

/* How far a patch is past the size at which its points can stand for it; 1 is the limit. */
static float coarseness(const filter *f, float radius, float distance, float horizon_glare) {
    float reach_squared = squared(maxf(distance, 0)) + 4 * f->alpha_squared;
    return maxf(radius / (SMALL_ENOUGH * minf(sqrtf(reach_squared), LONGEST_REACH)),
                radius * horizon_glare / HORIZON_SLACK);
}

static void meet(const filter *f, uint32_t source, uint32_t target) {
    const patch *s = &f->source.patches[source], *t = &f->target.patches[target];
    float cosine = v3_dot(s->centre, t->centre), distance = sqrtf(maxf(2 - 2 * cosine, 0));
    if (cosine < -(s->radius + t->radius))
        return;
    float glare = cosine < s->radius + t->radius ? s->glare * f->alpha_squared / squared(1 + f->alpha_squared) : 0;
    float source_excess = is_leaf(&f->source, source) ? 0 : coarseness(f, s->radius, distance - t->radius, glare);
    float target_excess = is_leaf(&f->target, target) ? 0 : coarseness(f, t->radius, distance - s->radius, glare);
    if (maxf(source_excess, target_excess) <= 1) {
        point_matrix matrix;
        weigh(s, t, f->alpha_squared, &matrix);
        add_product(&matrix, values_of(&f->source, source), values_of(&f->target, target), f->source.channels);
        return;
    }
    for (uint32_t q = 0; q < 4; q++)
        if (source_excess >= target_excess)
            meet(f, quarter_of(source, q), target);
        else
            meet(f, source, quarter_of(target, q));
}

/* Hands a patch's sums down to its texels, and writes those into the mip that starts at texel `first`. */
static void write_patch(const filter *f, uint32_t index, uint16_t *const *cubes, size_t first) {
    const patch_tree *tree = &f->target;
    point_values *values = values_of(tree, index);
    if (!is_leaf(tree, index)) {
        for (uint32_t q = 0; q < 4; q++) {
            uint32_t quarter = quarter_of(index, q);
            add_product(&f->down[is_leaf(tree, quarter)][q], values, values_of(tree, quarter), tree->channels);
            write_patch(f, quarter, cubes, first);
        }
        return;
    }
    for (uint32_t i = 0; i < POINTS; i++) {
        size_t at = 4 * (first + texel_of(&tree->patches[index], tree->side, i));
        for (uint32_t c = 0; c < (tree->channels - CHANNEL_COLORS) / 3 * 4; c++) {
            float sum = values[c % 4 == 3 ? CHANNEL_ALPHA : CHANNEL_COLORS + c / 4 * 3 + c % 4][i];
            cubes[c / 4][at + c % 4] = half_from_float(maxf(sum / values[CHANNEL_ONES][i], 0));
        }
    }
}

static void fill_mip(filter *f, uint16_t *const *cubes, uint32_t mip) {
    uint32_t resolution = f->source.side;
    float roughness = (float)mip / (float)(cube_mip_count(resolution) - 1);
    f->alpha_squared = maxf(squared(squared(roughness)), 1e-4f);
    shape_tree(&f->target, resolution >> mip);
    uint32_t depth = MIN(f->target.depth, TASK_DEPTH);
#pragma omp parallel for schedule(dynamic)
    for (uint32_t target = first_at(depth); target < first_at(depth + 1); target++) {
        for (uint32_t face = 0; face < 6; face++)
            meet(f, face, target);
        write_patch(f, target, cubes, cube_mip_start(resolution, mip));
    }
}

static uint32_t channels_for(uint32_t cubes) { return CHANNEL_COLORS + 3 * MIN(cubes, CUBES_AT_ONCE); }

size_t reflection_mips_bytes(uint32_t count, uint32_t resolution) {
    return (patch_count(resolution) + patch_count(resolution / 2)) *
           (sizeof(patch) + channels_for(count) * sizeof(point_values));
}

bool reflection_mips_fill(uint16_t *const *cubes, uint32_t count, uint32_t resolution, kiln_error *err) {
    arena memory = {0};
    filter f;
    for (int i = 0; i < 8; i++)
        prepare_interpolation(&f, i >= 4, i % 4);
    uint32_t channels = channels_for(count);
    bool ok = allocate_tree(&f.source, resolution, channels, &memory, err) &&
              allocate_tree(&f.target, resolution / 2, channels, &memory, err);
    for (uint32_t first = 0; ok && first < count; first += CUBES_AT_ONCE) {
        f.source.channels = f.target.channels = channels_for(count - first);
        shape_tree(&f.source, resolution);
        read_source(&f, cubes + first);
        for (uint32_t mip = 1; mip < cube_mip_count(resolution); mip++)
            fill_mip(&f, cubes + first, mip);
    }
    arena_release(&memory);
    return ok;
}
