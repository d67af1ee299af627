#include "export/engines/volume.h"

#include "base/vec3_array.h"
#include "export/engines/adaptive/cubes.h"
#include "runtime/hours.h"

enum { LONGEST_3D_SIDE = 2048, MOST_NEIGHBOURS = 26, UNREACHED = UINT32_MAX };

typedef struct neighbours {
    uint32_t count, probes[MOST_NEIGHBOURS];
    uint32_t beside[SIDES]; /* the one straight toward each side, or UNREACHED */
} neighbours;

static neighbours neighbours_of(const uint32_t dims[3], uint32_t probe) {
    neighbours found = {0};
    memset(found.beside, 0xff, sizeof found.beside);
    uint32_t x = probe % dims[0], y = probe / dims[0] % dims[1], z = probe / dims[0] / dims[1];
    for (int i = 0; i < 27; i++) {
        int dx = i % 3 - 1, dy = i / 3 % 3 - 1, dz = i / 9 - 1, steps = dx * dx + dy * dy + dz * dz;
        if (!steps || x + dx >= dims[0] || y + dy >= dims[1] || z + dz >= dims[2])
            continue;
        uint32_t other = (uint32_t)probe_index(dims, x + dx, y + dy, z + dz);
        found.probes[found.count++] = other;
        if (steps == 1)
            found.beside[2 * dy * dy + 4 * dz * dz + (dx + dy + dz < 0)] = other;
    }
    return found;
}

/* Sets `length` colours to their mean over the neighbours whose first one is about as dark as the darkest. Probe p has
 * its colours at colours + p * stride. */
static void take_darker_side(vec3 *colours, size_t stride, uint32_t length, uint32_t probe, const neighbours *lit) {
    float darkest = INFINITY, taken = 0;
    for (uint32_t i = 0; i < lit->count; i++)
        darkest = minf(luminance(colours[lit->probes[i] * stride]), darkest);
    vec3 sum[HARMONICS] = {0};
    for (uint32_t i = 0; i < lit->count; i++) {
        const vec3 *theirs = colours + lit->probes[i] * stride;
        if (luminance(*theirs) > SAME_ROOM_RATIO * maxf(darkest, 0))
            continue;
        taken++;
        for (uint32_t k = 0; k < length; k++)
            sum[k] = v3_add(sum[k], theirs[k]);
    }
    for (uint32_t k = 0; k < length; k++)
        colours[probe * stride + k] = v3_scale(sum[k], 1 / taken);
}

/* A wall's face reads the lobe that points away from the wall, so that lobe comes from the probe in front of it. */
static void fill_probe(filled_volume *v, const uint32_t *depths, uint32_t probe, const neighbours *all) {
    neighbours lit = {0};
    for (uint32_t i = 0; i < all->count; i++)
        if (depths[all->probes[i]] < depths[probe])
            lit.probes[lit.count++] = all->probes[i];
    for (uint32_t side = 0; side < SIDES; side++) {
        uint32_t ahead = all->beside[side];
        if (ahead != UNREACHED && depths[ahead] < depths[probe])
            v->lobes[probe][side] = v->lobes[ahead][side];
        else
            take_darker_side(&v->lobes[0][side], SIDES, 1, probe, &lit);
    }
    if (v->harmonics)
        take_darker_side(v->harmonics[0], HARMONICS, HARMONICS, probe, &lit);
}

static bool was_moved(const kiln_probe *probe) { return v3_largest(v3_abs(v3_from(probe->offset))) > 0; }

/* Leaves the colours alone unless the probe is in a brighter room than one of those behind it. */
static void dim_to_far_side(vec3 *colours, size_t stride, uint32_t length, uint32_t probe, const neighbours *behind) {
    for (uint32_t i = 0; i < behind->count; i++)
        if (luminance(colours[probe * stride]) > SAME_ROOM_RATIO * luminance(colours[behind->probes[i] * stride])) {
            take_darker_side(colours, stride, length, probe, behind);
            return;
        }
}

/* An engine puts a probe that was moved out of a wall back into it, where it lights the far side too. */
static void mend_moved(filled_volume *v, const kiln_probe *probes, uint32_t probe) {
    vec3 move = v3_from(probes[probe].offset), place = grid_place(v->dims, probe);
    neighbours all = neighbours_of(v->dims, probe), behind = {0};
    for (const uint32_t *other = all.probes; other < all.probes + all.count; other++)
        if (probes[*other].enabled && !was_moved(&probes[*other]) &&
            v3_dot(move, v3_sub(grid_place(v->dims, *other), place)) < 0)
            behind.probes[behind.count++] = *other;
    for (uint32_t side = 0; side < SIDES; side++) {
        float along = v3_dot(v3_unit(move), side_direction(side));
        if (along < -0.5f && behind.count) /* it looks at the wall, and the wall's far face reads it */
            take_darker_side(&v->lobes[0][side], SIDES, 1, probe, &behind);
        else if (along <= 0)
            dim_to_far_side(&v->lobes[0][side], SIDES, 1, probe, &behind);
    }
    if (v->harmonics)
        dim_to_far_side(v->harmonics[0], HARMONICS, HARMONICS, probe, &behind);
}

/* Breadth first from the enabled probes, so that each face of a thick wall takes the light of its own side. */
static bool fill_disabled(export_writer *w, filled_volume *v) {
    const kiln_probes *baked_volume = w->from->probes;
    uint32_t count = baked_volume->grid.count, queued = 0;
    uint32_t *depths = ARENA_NEW(w->memory, uint32_t, count, w->err);
    uint32_t *queue = ARENA_NEW(w->memory, uint32_t, count, w->err);
    if (!depths || !queue)
        return false;
    for (uint32_t probe = 0; probe < count; probe++) {
        depths[probe] = baked_volume->probes[probe].enabled ? 0 : UNREACHED;
        if (depths[probe])
            continue;
        queue[queued++] = probe;
        if (was_moved(&baked_volume->probes[probe]) && !(w->target->cuts_at_walls && baked_volume->distance_maps))
            mend_moved(v, baked_volume->probes, probe);
    }
    if (!queued)
        return volume_refuse_empty(w);
    for (uint32_t next = 0; next < queued; next++) {
        uint32_t probe = queue[next];
        if (!depths[probe] && queued == count)
            continue;
        neighbours all = neighbours_of(v->dims, probe);
        if (depths[probe])
            fill_probe(v, depths, probe, &all);
        for (uint32_t i = 0; i < all.count; i++)
            if (depths[all.probes[i]] == UNREACHED) {
                depths[all.probes[i]] = depths[probe] + 1;
                queue[queued++] = all.probes[i];
            }
    }
    return true;
}

static bool blend_lobes(export_writer *w, filled_volume *v, const kiln_probe_lobes *lobes, hour_blend blend) {
    const kiln_probe_grid *grid = &w->from->probes->grid;
    const kiln_probe_lobes *before = lobes + (size_t)blend.before * grid->count;
    const kiln_probe_lobes *after = lobes + (size_t)blend.after * grid->count;
    *v = (filled_volume){grid->dims, arena_alloc(w->memory, grid->count, sizeof *v->lobes, w->err)};
    for (uint32_t i = 0; v->lobes && i < grid->count; i++)
        for (int side = 0; side < SIDES; side++)
            v->lobes[i][side] = v3_mix(v3_from(before[i].rgb[side]), v3_from(after[i].rgb[side]), blend.share);
    return v->lobes != NULL;
}

static bool blend_harmonics(export_writer *w, filled_volume *v, hour_blend blend) {
    uint32_t count = w->from->probes->grid.count;
    const kiln_probe_harmonics *before = w->from->probes->harmonics + (size_t)blend.before * count;
    const kiln_probe_harmonics *after = w->from->probes->harmonics + (size_t)blend.after * count;
    v->harmonics = arena_alloc(w->memory, count, sizeof *v->harmonics, w->err);
    for (uint32_t i = 0; v->harmonics && i < count; i++)
        for (int k = 0; k < HARMONICS; k++)
            v->harmonics[i][k] = v3_mix(v3_from(before[i].rgb[k]), v3_from(after[i].rgb[k]), blend.share);
    return v->harmonics != NULL;
}

bool volume_fill(export_writer *w, filled_volume *filled) {
    const kiln_probes *volume = w->from->probes;
    hour_blend blend = hour_blend_at(volume->anchors, volume->anchor_count, w->hour);
    return blend_lobes(w, filled, volume->lobes, blend) && (!volume->harmonics || blend_harmonics(w, filled, blend)) &&
           fill_disabled(w, filled);
}

bool volume_fill_light(export_writer *w, const kiln_light *light, filled_volume *v) {
    const kiln_probe_grid *grid = &w->from->probes->grid;
    *v = (filled_volume){grid->dims, arena_alloc(w->memory, grid->count, sizeof *v->lobes, w->err)};
    if (!v->lobes ||
        (light->harmonics && !(v->harmonics = arena_alloc(w->memory, grid->count, sizeof *v->harmonics, w->err))))
        return false;
    for (uint32_t i = 0; i < light->block_count; i++) {
        for (int side = 0; side < SIDES; side++)
            v->lobes[light->blocks[i]][side] = v3_from(light->lobes[i].rgb[side]);
        for (int k = 0; v->harmonics && k < HARMONICS; k++)
            v->harmonics[light->blocks[i]][k] = v3_from(light->harmonics[i].rgb[k]);
    }
    return fill_disabled(w, v);
}

bool volume_fill_emitters(export_writer *w, filled_volume *filled) {
    return blend_lobes(w, filled, w->from->probes->emitter_lobes, (hour_blend){0}) && fill_disabled(w, filled);
}

uint64_t probe_count_of(const kiln_probes *volume) {
    uint64_t count = volume->grid.count;
    for (uint32_t i = 0; volume->tree && i < volume->tree->cell_count; i++)
        count += volume->tree->cells[i].probe_count;
    return count;
}

bool volume_describe(export_writer *w) {
    const kiln_probes *volume = w->from->probes;
    const kiln_probe_grid *grid = &volume->grid;
    const uint32_t *dims = grid->dims;
    vec3 size = v3_scale(v3((float)dims[0], (float)dims[1], (float)dims[2]), grid->spacing);
    vec3 center = v3_madd(v3_from(grid->min), v3_sub(size, v3_all(grid->spacing)), 0.5f);
    if (volume->tree)
        center = bounds_middle(volume_box(volume)), size = bounds_size(volume_box(volume));
    return export_set_box(w, center, size) && export_set(w, "direct_sun", json_boolean(volume->direct_sun)) &&
           (volume->tree ||
            export_set(w, "resolution",
                       json_pack("[III]", (json_int_t)dims[0], (json_int_t)dims[1], (json_int_t)dims[2])));
}

bool volume_refuse_empty(export_writer *w) {
    return fail_in(w->err, w->from->folder, "every probe is disabled, so it has no light to export; move it");
}

bool volume_require_harmonics(export_writer *w) {
    return w->from->probes->harmonics || w->from->probes->tree ||
           fail_in(w->err, w->from->folder, "has no spherical harmonics, which this engine needs; bake it again");
}

bool volume_require_fit(export_writer *w, uint64_t width, uint64_t height, uint64_t depth) {
    return MAX(width, MAX(height, depth)) <= LONGEST_3D_SIDE ||
           fail_in(
               w->err, w->from->folder,
               "needs a 3D texture of %llu x %llu x %llu, and the limit is %d a side; split it or widen its spacing",
               (unsigned long long)width, (unsigned long long)height, (unsigned long long)depth, LONGEST_3D_SIDE);
}
