/* Each sample feels its way along the surface in eight directions, as far as the taps that use it can lie. It keeps its
 * patch short of whatever it meets. If it meets the back of something, and finds backs overhead too, it is buried:
 * it moves out by the nearest way that ends on its own surface. So does one on a stub, the last texel or so of a
 * surface that is pushed through a wall, whatever lies behind that wall. */
#include "bake/lightmap/samples.h"

#include "bake/lightmap/site.h"
#include "base/report.h"
#include "unwrap/plane.h"

enum { FEELERS = 8, RAYS = FEELERS + 1, SKY_RAYS = 5, BATCH = 1 << 18 };
/* The first four are the sides. */
static const vec2 STEPS[FEELERS] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
/* In steps, or in texels. */
static const float FEELER_REACH = 1.5f, EXIT_MARGIN = 0.05f, LEAST_PATCH = 1e-3f, COVER_HEIGHT = 0.25f, ROOF_HEIGHT = 2,
                   MOST_BULGE = 2;

typedef struct way_out {
    vec2 step; /* in texels from the site; zero for none */
    bool is_from_stub;
} way_out;

typedef struct placing {
    const layout *l;
    const claim *claims;
    sample_set *samples;
    dvec3 origin;
    uint32_t *texels;    /* per sample */
    vec3 *points;        /* per sample, before any move */
    float *steps;        /* per sample: the longer side of its texel */
    const bool **turned; /* per part of the world, by its own triangles; may be NULL */
    /* For one batch. */
    site *sites;
    k_cast *rays;
    k_cast_hit *hits;
    uint32_t *suspects;
    way_out *exits;
} placing;

static vec3 step_of(const site *s, vec2 step) { return v3_madd(v3_scale(s->du, step.x), s->dv, step.y); }
static float texel_size(const site *s) { return minf(v3_length(s->du), v3_length(s->dv)); }

static bool meets_unlit_side(const placing *p, const k_cast_hit *hit) {
    return hit->part != K_NONE && hit->backface != (p->turned[hit->part] && p->turned[hit->part][hit->triangle]);
}

static void aim_feelers(const site *s, k_cast *rays) {
    for (int i = 0; i < FEELERS; i++) {
        vec3 step = step_of(s, STEPS[i]);
        float length = v3_length(step);
        rays[i] = (k_cast){s->point, FEELER_REACH * length, length > 0 ? v3_scale(step, 1 / length) : s->face};
    }
    float size = texel_size(s);
    rays[FEELERS] = (k_cast){s->point, maxf(2 * minf(s->bulge, MOST_BULGE * size), ROOF_HEIGHT * size), s->face};
}

static k_source source_at(const site *s, uint32_t id, vec3 origin, vec2 patch) {
    /* The integrator takes the face's plane from the patch, so that may be small but never empty. */
    return (k_source){origin, id, s->normal, v3_scale(s->du, maxf(patch.x, LEAST_PATCH)),
                      v3_scale(s->dv, maxf(patch.y, LEAST_PATCH))};
}

/* The steps are shorter than the narrowest gutter, so that the way cannot end on the next chart. */
static bool stays_on_chart(const placing *p, uint32_t sample, vec2 from, vec2 way) {
    bool stays = true;
    for (int step = 3; stays && step > 0; step--)
        stays = lies_on_part(p->l, p->claims, p->texels[sample], v2_add(from, v2_scale(way, (float)step / 3)));
    return stays;
}

/* Whether a sample is behind the wall that a feeler met, on a surface that ends, or is closed off, within reach. */
static bool is_on_stub(const placing *p, uint32_t sample, const site *s, const k_cast_hit *hits, int feeler) {
    int opposite = feeler ^ 2;
    return meets_wall(&hits[feeler], s->face) &&
           (meets_wall(&hits[opposite], s->face) ||
            !stays_on_chart(p, sample, s->texel, v2_scale(STEPS[opposite], FEELER_REACH)));
}

/* Returns the nearest way out, if the sample turns out to be buried. */
static way_out settle(const placing *p, uint32_t sample, const site *s, const k_cast *rays, const k_cast_hit *hits) {
    float room = 1, nearest = INFINITY, size = texel_size(s), headroom = hits[FEELERS].distance;
    uint32_t flags =
        (headroom < COVER_HEIGHT * size ? SAMPLE_COVERED : 0) | (headroom < ROOF_HEIGHT * size ? SAMPLE_ROOFED : 0);
    way_out out = {0};
    for (int i = 0; i < FEELERS; i++) {
        if (hits[i].part == K_NONE)
            continue;
        float steps = hits[i].distance / rays[i].reach * FEELER_REACH;
        room = minf(1.8f * steps, room);
        if (i < SIDE_COUNT && steps < 1 && meets_wall(&hits[i], s->face))
            flags |= 1u << i;
        vec2 way = v2_scale(STEPS[i], steps + EXIT_MARGIN);
        if (meets_unlit_side(p, &hits[i]) && hits[i].distance < nearest && stays_on_chart(p, sample, s->texel, way))
            nearest = hits[i].distance, out = (way_out){way, is_on_stub(p, sample, s, hits, i)};
    }
    vec3 origin = v3_madd(s->point, s->face, minf(minf(s->bulge, MOST_BULGE * size), headroom / 2));
    p->samples->sources[sample] = source_at(s, sample, origin, v2(minf(s->patch.x, room), minf(s->patch.y, room)));
    p->samples->flags[sample] = (uint8_t)flags;
    p->points[sample] = s->point;
    p->steps[sample] = maxf(v3_length(s->du), v3_length(s->dv));
    return out;
}

static void aim_upward(const site *s, k_cast *rays) {
    static const vec3 DIRECTIONS[SKY_RAYS] = {
        {0, 0, 1}, {0.6f, 0.48f, 0.64f}, {-0.48f, 0.6f, 0.64f}, {-0.6f, -0.48f, 0.64f}, {0.48f, -0.6f, 0.64f}};
    for (int i = 0; i < SKY_RAYS; i++)
        rays[i] = (k_cast){s->point, INFINITY, basis_to_world(basis_about(s->face), DIRECTIONS[i])};
}

static bool is_buried(const placing *p, const k_cast_hit *upward_hits) {
    uint32_t backs = 0;
    for (int i = 0; i < SKY_RAYS; i++)
        backs += meets_unlit_side(p, &upward_hits[i]);
    return backs + 1 >= SKY_RAYS;
}

static void move_out(const placing *p, uint32_t sample, const site *s, vec2 step) {
    vec3 outside = v3_add(s->point, step_of(s, step));
    p->samples->sources[sample] = source_at(s, sample, outside, v2(EXIT_MARGIN / 2, EXIT_MARGIN / 2));
    p->samples->flags[sample] = SAMPLE_MOVED;
    for (int side = 0; side < SIDE_COUNT; side++)
        p->samples->flags[sample] |= (v2_dot(STEPS[side], step) <= 0) << side;
}

static bool place_batch(const placing *p, tracer *t, uint32_t first, uint32_t count, kiln_error *err) {
#pragma omp parallel for schedule(dynamic, 1024)
    for (uint32_t i = 0; i < count; i++) {
        p->sites[i] = site_of(p->l, p->claims, p->texels[first + i], p->origin);
        aim_feelers(&p->sites[i], p->rays + i * RAYS);
    }
    if (!tracer_cast(t, p->rays, count * RAYS, p->hits, err))
        return false;
#pragma omp parallel for schedule(dynamic, 1024)
    for (uint32_t i = 0; i < count; i++)
        p->exits[i] = settle(p, first + i, &p->sites[i], p->rays + i * RAYS, p->hits + i * RAYS);
    uint32_t suspect_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (p->exits[i].is_from_stub) {
            move_out(p, first + i, &p->sites[i], p->exits[i].step);
        } else if (p->exits[i].step.x != 0 || p->exits[i].step.y != 0) {
            aim_upward(&p->sites[i], p->rays + suspect_count * SKY_RAYS);
            p->suspects[suspect_count++] = i;
        }
    if (!tracer_cast(t, p->rays, suspect_count * SKY_RAYS, p->hits, err))
        return false;
    for (uint32_t k = 0; k < suspect_count; k++) {
        uint32_t i = p->suspects[k];
        if (is_buried(p, p->hits + k * SKY_RAYS))
            move_out(p, first + i, &p->sites[i], p->exits[i].step);
    }
    return true;
}

/* Texels that touch in the page may still belong to different charts. A covered one needs a neighbour to take its
 * light from, however sharply a moulding turns between them. */
static bool continues_into(const placing *p, uint32_t a, uint32_t b) {
    const sample_set *s = p->samples;
    return p->claims[p->texels[a]].part == p->claims[p->texels[b]].part &&
           v3_length(v3_sub(p->points[a], p->points[b])) <= 2 * maxf(p->steps[a], p->steps[b]) &&
           (v3_dot(s->sources[a].axis, s->sources[b].axis) > 0.5f || (s->flags[a] | s->flags[b]) & SAMPLE_COVERED);
}

static void link_sample(const placing *p, uint32_t sample) {
    const sample_set *s = p->samples;
    uint32_t texel = p->texels[sample], x = texel % s->size, y = texel / s->size % s->size;
    const uint32_t beside[SIDE_COUNT] = {x + 1 < s->size ? texel + 1 : texel, y + 1 < s->size ? texel + s->size : texel,
                                         x ? texel - 1 : texel, y ? texel - s->size : texel};
    for (int side = 0; side < SIDE_COUNT; side++) {
        uint32_t other = s->of_texel[beside[side]];
        bool joined = other != K_NONE && continues_into(p, sample, other);
        s->neighbours[sample][side] = joined ? other : sample;
    }
}

static bool number_samples(placing *p, arena *memory, arena *scratch, kiln_error *err) {
    sample_set *s = p->samples;
    uint32_t texel_count = s->page_count * s->size * s->size;
    s->of_texel = ARENA_NEW(memory, uint32_t, texel_count, err);
    p->texels = ARENA_NEW(scratch, uint32_t, texel_count, err);
    if (!s->of_texel || !p->texels)
        return false;
    for (uint32_t texel = 0; texel < texel_count; texel++) {
        bool claimed = p->claims[texel].part != K_NONE;
        p->texels[s->count] = texel;
        s->of_texel[texel] = claimed ? s->count++ : K_NONE;
    }
    size_t batch = MIN(s->count, BATCH);
    return (s->sources = ARENA_NEW(memory, k_source, s->count, err)) &&
           (s->neighbours = arena_alloc(memory, s->count, sizeof *s->neighbours, err)) &&
           (s->flags = ARENA_NEW(memory, uint8_t, s->count, err)) &&
           (p->points = ARENA_NEW(scratch, vec3, s->count, err)) && (p->sites = ARENA_NEW(scratch, site, batch, err)) &&
           (p->rays = ARENA_NEW(scratch, k_cast, batch * RAYS, err)) &&
           (p->hits = ARENA_NEW(scratch, k_cast_hit, batch * RAYS, err)) &&
           (p->suspects = ARENA_NEW(scratch, uint32_t, batch, err)) &&
           (p->exits = ARENA_NEW(scratch, way_out, batch, err));
}

/* Rays meet the source's triangles. One that was divided is turned with any of its pieces, since a piece that is hidden
 * on both sides is never turned. */
static bool list_turned(placing *p, const world *w, arena *scratch, kiln_error *err) {
    if (!(p->turned = ARENA_NEW(scratch, const bool *, w->part_count, err)))
        return false;
    for (const layout_part *part = p->l->parts; part < p->l->parts + p->l->part_count; part++) {
        p->turned[part->source - w->parts] = part->turned;
        if (!part->turned || !part->cut.whole_triangles)
            continue;
        bool *wholes = ARENA_NEW(scratch, bool, part->source->geometry->triangle_count, err);
        if (!wholes)
            return false;
        for (uint32_t t = 0; t < part->cut.geometry.triangle_count; t++)
            wholes[part->cut.whole_triangles[t]] |= part->turned[t];
        p->turned[part->source - w->parts] = wholes;
    }
    return true;
}

static bool place_all(placing *p, bake_run *run, arena *memory, arena *scratch, kiln_error *err) {
    const sample_set *s = p->samples;
    if (!(p->claims = claim_texels(p->l, scratch, err)) || !number_samples(p, memory, scratch, err) ||
        !(p->steps = ARENA_NEW(scratch, float, s->count, err)) || !run_tracer(run, err) ||
        !list_turned(p, run->scene, scratch, err))
        return false;
    for (uint32_t first = 0; first < s->count; first += BATCH)
        if (!report_progress(run->callbacks, "lightmap texels", (double)first / s->count, err) ||
            !place_batch(p, run->scene_tracer, first, MIN(s->count - first, BATCH), err))
            return false;
#pragma omp parallel for
    for (uint32_t sample = 0; sample < s->count; sample++)
        link_sample(p, sample);
    return true;
}

bool place_samples(bake_run *run, const layout *l, arena *memory, sample_set *samples, kiln_error *err) {
    *samples = (sample_set){.size = l->plan.size, .page_count = l->plan.page_count};
    arena scratch = {0};
    placing p = {.l = l, .samples = samples, .origin = run->scene->origin};
    bool ok = place_all(&p, run, memory, &scratch, err);
    arena_release(&scratch);
    return ok;
}
