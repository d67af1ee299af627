#include "bake/probes/placement.h"

#include "bake/probes/depth_rays.h"
#include "bake/probes/validity.h"

enum { BATCH = 512 }; /* probes whose rays are cast together */
_Static_assert(PLACEMENT_RAYS == VALIDITY_RAYS + DEPTH_RAYS, "");

/* A probe that cannot stay on its grid point. */
typedef struct stray {
    uint32_t probe; /* in the batch */
    validity at_home;
} stray;

struct placer {
    arena memory;
    tracer *tracer;
    const world *world;
    solids *solids;
    depth_pattern pattern;
    stray strays[BATCH];
    k_cast rays[BATCH * DEPTH_RAYS];
    k_cast_hit hits[BATCH * DEPTH_RAYS];
};

typedef struct batch {
    const kiln_probe_grid *grid;
    uint32_t first, count;
    probe_site *sites;
} batch;

placer *placer_open(tracer *t, const world *w, kiln_error *err) {
    arena memory = {0};
    placer *p = ARENA_NEW(&memory, placer, 1, err);
    if (!p)
        return NULL;
    p->memory = memory;
    p->tracer = t;
    p->world = w;
    p->solids = solids_create(w, &p->memory, err);
    depth_pattern_make(&p->pattern);
    if (p->solids)
        return p;
    placer_close(p);
    return NULL;
}

void placer_close(placer *p) {
    if (p)
        arena_release(&p->memory);
}

static vec3 origin_of(const placer *p, const batch *b, uint32_t probe) {
    return world_relative(p->world, probe_position(b->grid, b->first + probe, &b->sites[probe].geometry));
}

static void set_offset(probe_geometry *geometry, vec3 offset) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        float along = clampf(v3_axis(offset, axis), -0.5f, 0.5f);
        geometry->offset[axis] = half_from_float(fabsf(along) < 1e-4f ? 0 : along);
    }
}

/* Readers of the file may take a count above the limit to mean disabled, so a probe stuck on a surface gets one. */
static void record_validity(probe_site *site, const validity *f) {
    bool sound = validity_holds(f);
    uint32_t backfaces = sound ? f->backfaces : MAX(f->backfaces, MOST_BACKFACES + 1u);
    site->geometry.flags = (uint16_t)(backfaces << PROBE_BACKFACE_SHIFT | (sound ? PROBE_ENABLED : 0));
    site->open_backfaces = f->open_backfaces;
}

static bool leaves_volume(const kiln_probe_grid *grid, uint32_t index, vec3 move) {
    for (uint32_t axis = 0; axis < 3; index /= grid->dims[axis++]) {
        float along = (float)(index % grid->dims[axis]) + v3_axis(move, axis);
        if (grid->dims[axis] > 1 && (along < -0.01f || along > (float)grid->dims[axis] - 0.99f))
            return true;
    }
    return false;
}

/* Light is only looked up inside the volume, so that side of a wall is the one worth having. */
static void prefer_moves_within(const kiln_probe_grid *grid, uint32_t index, validity *f) {
    validity given = *f;
    f->move_count = 0;
    for (int leaving = 0; leaving < 2; leaving++)
        for (uint32_t i = 0; i < given.move_count; i++)
            if (leaves_volume(grid, index, given.moves[i]) == leaving)
                f->moves[f->move_count++] = given.moves[i];
}

static bool judge(placer *p, const batch *b, size_t slot, validity *f, kiln_error *err) {
    return validity_judge(p->solids, p->rays + slot * VALIDITY_RAYS, p->hits + slot * VALIDITY_RAYS, b->grid->spacing,
                          f, err);
}

static bool find_strays(placer *p, const batch *b, uint32_t *stray_count, kiln_error *err) {
#pragma omp parallel for if (b->count > 32)
    for (uint32_t i = 0; i < b->count; i++) {
        b->sites[i].geometry = (probe_geometry){0};
        validity_aim(origin_of(p, b, i), b->grid->spacing, p->rays + (size_t)i * VALIDITY_RAYS);
    }
    if (!tracer_cast(p->tracer, p->rays, (size_t)b->count * VALIDITY_RAYS, p->hits, err))
        return false;
    for (uint32_t i = 0; i < b->count; i++) {
        validity f;
        if (!judge(p, b, i, &f, err))
            return false;
        record_validity(&b->sites[i], &f);
        if (f.move_count) {
            prefer_moves_within(b->grid, b->first + i, &f);
            p->strays[(*stray_count)++] = (stray){i, f};
        }
    }
    return true;
}

/* Tries each stray's move number `attempt`, and keeps as strays those that fail and have another. */
static bool try_moves(placer *p, const batch *b, uint32_t attempt, uint32_t *stray_count, kiln_error *err) {
    uint32_t count = *stray_count;
    for (uint32_t i = 0; i < count; i++) {
        set_offset(&b->sites[p->strays[i].probe].geometry, p->strays[i].at_home.moves[attempt]);
        validity_aim(origin_of(p, b, p->strays[i].probe), b->grid->spacing, p->rays + (size_t)i * VALIDITY_RAYS);
    }
    if (!tracer_cast(p->tracer, p->rays, (size_t)count * VALIDITY_RAYS, p->hits, err))
        return false;
    *stray_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        probe_site *site = &b->sites[p->strays[i].probe];
        validity there;
        if (!judge(p, b, i, &there, err))
            return false;
        if (validity_holds(&there)) {
            record_validity(site, &there);
            continue;
        }
        set_offset(&site->geometry, v3_all(0));
        if (attempt + 1 < p->strays[i].at_home.move_count)
            p->strays[(*stray_count)++] = p->strays[i];
    }
    return true;
}

static bool measure_depths(placer *p, const batch *b, kiln_error *err) {
#pragma omp parallel for if (b->count > 32)
    for (uint32_t i = 0; i < b->count; i++)
        depth_aim(&p->pattern, origin_of(p, b, i), b->grid->spacing, p->rays + (size_t)i * DEPTH_RAYS);
    if (!tracer_cast(p->tracer, p->rays, (size_t)b->count * DEPTH_RAYS, p->hits, err))
        return false;
#pragma omp parallel for if (b->count > 32)
    for (uint32_t i = 0; i < b->count; i++)
        depth_record(&p->pattern, p->hits + (size_t)i * DEPTH_RAYS, b->grid->spacing, &b->sites[i]);
    return true;
}

static bool place_batch(placer *p, const batch *b, kiln_error *err) {
    uint32_t stray_count = 0;
    bool ok = find_strays(p, b, &stray_count, err);
    for (uint32_t attempt = 0; ok && stray_count; attempt++)
        ok = try_moves(p, b, attempt, &stray_count, err);
    return ok && measure_depths(p, b, err);
}

bool placer_place(placer *p, const kiln_probe_grid *grid, uint32_t first, uint32_t count, probe_site *sites,
                  kiln_error *err) {
    for (size_t done = 0; done < count; done += BATCH) {
        batch b = {grid, first + (uint32_t)done, (uint32_t)MIN(count - done, (size_t)BATCH), sites + done};
        if (!place_batch(p, &b, err))
            return false;
    }
    return true;
}
