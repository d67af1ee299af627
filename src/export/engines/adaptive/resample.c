/* A probe lights all eight cells around it, so one that has a much darker neighbour behind a wall takes that one's
 * light. Only its lobes that point away from there stay, since they light the wall's bright face. */
#include "export/engines/adaptive/resample.h"

#include "artifact/light_index.h"
#include "artifact/shadow_masks.h"
#include "export/engines/adaptive/cubes.h"
#include "export/engines/adaptive/light.h"
#include "export/engines/adaptive/nooks.h"

enum { HALVINGS = 6 };
static const float JUMP_SHARE = 0.2f;

typedef struct site {
    vec3 position;
    tree_place place; /* its zone is NULL where there is none */
    float brightness; /* in the layer at hand */
    bool is_covered;  /* by a finer grid */
} site;

typedef struct resampler {
    const kiln_probes *volume;
    const kiln_probe_grid *grid;
    const kiln_callbacks *callbacks;
    arena *memory;
    kiln_error *err;
    site *sites;
    uint32_t layer;
} resampler;

static site site_at(const resampler *r, vec3 position) {
    bounds box = volume_box(r->volume);
    site found = {v3_min(v3_max(position, box.min), box.max)};
    if (tree_locate(r->volume->tree, found.position, v3_all(0), &found.place))
        found.brightness = layer_brightness_at(r->volume, &found.place, r->layer);
    else
        found.place.zone = NULL;
    return found;
}

static bool is_much_darker(const site *dark, const site *bright) {
    return dark->place.zone && SAME_ROOM_RATIO * dark->brightness < bright->brightness;
}

/* Only at a wall does much of the change stay within ever shorter steps. */
static bool has_wall_between(const resampler *r, site dark, site bright) {
    float least_jump = JUMP_SHARE * (bright.brightness - dark.brightness);
    for (int halvings = 0; is_much_darker(&dark, &bright) && bright.brightness - dark.brightness >= least_jump;
         halvings++) {
        site middle = site_at(r, v3_mix(dark.position, bright.position, 0.5f));
        if (halvings == HALVINGS || !middle.place.zone)
            return true;
        *(2 * middle.brightness <= dark.brightness + bright.brightness ? &dark : &bright) = middle;
    }
    return false;
}

typedef struct darkness {
    const resampler *r;
    const site *beside;
} darkness;

static bool is_dark(const void *context, vec3 point) {
    const darkness *d = context;
    site there = site_at(d->r, point);
    return is_much_darker(&there, d->beside);
}

/* NULL past the grid's edge. */
static const site *site_beside(const resampler *r, uint32_t probe, vec3 step) {
    const uint32_t *dims = r->grid->dims;
    vec3 at = v3_add(grid_place(dims, probe), step);
    uint32_t x = (uint32_t)(int32_t)at.x, y = (uint32_t)(int32_t)at.y, z = (uint32_t)(int32_t)at.z;
    return x < dims[0] && y < dims[1] && z < dims[2] ? &r->sites[probe_index(dims, x, y, z)] : NULL;
}

/* The darkest neighbour in a darker room, or else the site itself. `away` points from all of those toward it. */
static const site *darkest_beside(const resampler *r, uint32_t probe, vec3 *away) {
    const site *own = &r->sites[probe], *darkest = own;
    for (uint32_t i = 0; own->brightness > 0 && i < 27; i++) {
        const site *other = site_beside(r, probe, neighbour_step(i));
        if (!other || other->is_covered || !has_wall_between(r, *other, *own) ||
            is_nook(other->position, is_dark, &(darkness){r, own}))
            continue;
        *away = v3_sub(*away, neighbour_step(i));
        darkest = other->brightness < darkest->brightness ? other : darkest;
    }
    *away = v3_unit(*away);
    return darkest;
}

/* Under a finer grid a probe shows only past that one's edge, where it must not bring a room's light or darkness. So
 * it takes the neighbour out there that is most like it. */
static const site *uncovered_beside(const resampler *r, uint32_t probe) {
    const site *own = &r->sites[probe], *best = own;
    float least = INFINITY;
    for (uint32_t i = 0; i < 27; i++) {
        const site *other = site_beside(r, probe, neighbour_step(i));
        if (other && !other->is_covered && other->place.zone && fabsf(other->brightness - own->brightness) < least)
            least = fabsf(other->brightness - own->brightness), best = other;
    }
    return best;
}

static void resample_probe(const resampler *r, uint32_t probe, kiln_probe_lobes *lobes,
                           kiln_probe_harmonics *harmonics) {
    vec3 away = {0}, coefficients[HARMONICS];
    const site *source = r->sites[probe].is_covered ? uncovered_beside(r, probe) : darkest_beside(r, probe, &away);
    if (source->brightness == 0 && r->sites[probe].brightness == 0)
        return;
    irradiance_terms own = layer_at(r->volume, &r->sites[probe].place, r->layer);
    irradiance_terms taken = layer_at(r->volume, &source->place, r->layer);
    for (uint32_t side = 0; side < SIDES; side++) {
        vec3 normal = side_direction(side);
        v3_store(rgb_of(irradiance_facing(v3_dot(normal, away) > 0.5f ? &own : &taken, normal)), lobes->rgb[side]);
    }
    harmonics_of(&taken, coefficients);
    memcpy(harmonics->rgb, coefficients, sizeof harmonics->rgb);
}

static bool resample_layer(resampler *r, uint32_t layer, kiln_probe_lobes *lobes, kiln_probe_harmonics *harmonics) {
    uint32_t count = r->grid->count;
    r->layer = layer;
    for (site *s = r->sites; s < r->sites + count; s++)
        s->brightness = s->place.zone ? layer_brightness_at(r->volume, &s->place, layer) : 0;
#pragma omp parallel for schedule(dynamic, 256)
    for (uint32_t probe = 0; probe < count; probe++)
        if (r->sites[probe].place.zone)
            resample_probe(r, probe, &lobes[probe], &harmonics[probe]);
    return report_poll(r->callbacks, r->err);
}

/* As in any dense volume, a light keeps the probes that it reaches; and an emitter layer all. */
static bool keep_light(resampler *r, kiln_probe_lobes *lobes, kiln_probe_harmonics *harmonics, uint32_t *blocks,
                       kiln_light *light) {
    uint32_t count = 0;
    for (uint32_t probe = 0; probe < r->grid->count; probe++)
        if (light->is_emitter_layer || v3_largest(v3_from(harmonics[probe].rgb[0])) > 0 ||
            r->sites[probe].brightness > 0)
            blocks[count] = probe, lobes[count] = lobes[probe], harmonics[count++] = harmonics[probe];
    light->block_count = count;
    return (light->blocks = arena_copy(r->memory, blocks, count * sizeof *blocks, r->err)) &&
           (light->lobes = arena_copy(r->memory, lobes, count * sizeof *lobes, r->err)) &&
           (light->harmonics = arena_copy(r->memory, harmonics, count * sizeof *harmonics, r->err));
}

static void add_scaled(float *sums, const float *values, size_t count, float scale) {
    for (size_t i = 0; i < count; i++)
        sums[i] += values[i] * scale;
}

/* A dense volume's anchors hold an emitter layer. */
static bool resample_light(resampler *r, uint32_t number, kiln_light *light, kiln_probe_lobes *anchor_lobes,
                           kiln_probe_harmonics *anchor_harmonics) {
    arena scratch = {0};
    size_t count = r->grid->count;
    kiln_probe_lobes *lobes = ARENA_NEW(&scratch, kiln_probe_lobes, count, r->err);
    kiln_probe_harmonics *harmonics = ARENA_NEW(&scratch, kiln_probe_harmonics, count, r->err);
    uint32_t *blocks = ARENA_NEW(&scratch, uint32_t, count, r->err);
    bool ok = lobes && harmonics && blocks && resample_layer(r, r->volume->anchor_count + number, lobes, harmonics);
    for (uint32_t anchor = 0; ok && light->is_emitter_layer && anchor < r->volume->anchor_count; anchor++) {
        add_scaled((float *)(anchor_lobes + anchor * count), (float *)lobes, count * sizeof *lobes / sizeof(float),
                   light->scales[anchor]);
        add_scaled((float *)(anchor_harmonics + anchor * count), (float *)harmonics,
                   count * sizeof *harmonics / sizeof(float), light->scales[anchor]);
    }
    ok = ok && keep_light(r, lobes, harmonics, blocks, light);
    arena_release(&scratch);
    return ok;
}

static bool resample_layers(resampler *r, kiln_probes *dense) {
    size_t count = r->grid->count;
    kiln_probe_lobes *lobes = ARENA_NEW(r->memory, kiln_probe_lobes, count * dense->anchor_count, r->err);
    kiln_probe_harmonics *harmonics = ARENA_NEW(r->memory, kiln_probe_harmonics, count * dense->anchor_count, r->err);
    kiln_light *lights = ARENA_NEW(r->memory, kiln_light, dense->light_count, r->err);
    bool ok = lobes && harmonics && lights;
    for (uint32_t anchor = 0; ok && anchor < dense->anchor_count; anchor++)
        ok = resample_layer(r, anchor, lobes + anchor * count, harmonics + anchor * count);
    for (uint32_t i = 0; ok && i < dense->light_count; i++) {
        const kiln_light *own = &r->volume->lights[i];
        lights[i] = (kiln_light){own->name, own->scales, .is_emitter_layer = own->is_emitter_layer};
        ok = resample_light(r, i, &lights[i], lobes, harmonics);
        if (own->is_emitter_layer)
            dense->emitter_lobes = lights[i].lobes;
    }
    dense->lobes = lobes, dense->harmonics = harmonics, dense->lights = lights;
    return ok && (!dense->light_count || light_index_build(lights, dense->light_count, r->grid->count, r->memory,
                                                           &dense->light_index, r->err));
}

/* Where there is no zone, the light is shadowed. */
static uint8_t mask_at(const resampler *r, const site *s, uint32_t light, uint32_t anchor) {
    lanes4 mask = {0};
    tree_gather(r->volume, &(probe_query){s->position, .hours = at_anchor(anchor), .wants_mask = true, .mixed = light},
                &mask);
    return (uint8_t)lrintf(mask[0] * UINT8_MAX);
}

static bool resample_masks(const resampler *r, kiln_probes *dense) {
    size_t count = r->grid->count;
    const uint8_t **all = ARENA_NEW(r->memory, const uint8_t *, dense->mixed_count, r->err);
    for (uint32_t light = 0; all && light < dense->mixed_count; light++) {
        uint32_t sets = shadow_mask_sets(&dense->mixed[light], 1, dense->anchor_count);
        uint8_t *masks = arena_alloc(r->memory, sets, count, r->err);
        if (!(all[light] = masks))
            return false;
        for (size_t i = 0; i < sets * count; i++)
            masks[i] = mask_at(r, &r->sites[i % count], light, (uint32_t)(i / count));
    }
    return (dense->shadow_masks = all) != NULL;
}

/* Anywhere in the coarse probe's cell, since a room's zones go on into its floor. */
static bool has_fine_grid(const grid_list *grids, vec3 point) {
    bounds cell = bounds_around(point, grids->items->spacing / 2);
    for (const kiln_probe_grid *fine = grids->items + 1; fine < grids->items + grids->count; fine++)
        if (bounds_meet(&(bounds){v3_from(fine->min), v3_from(fine->max)}, &cell))
            return true;
    return false;
}

kiln_probes *tree_resample(const kiln_probes *volume, const grid_list *grids, uint32_t number,
                           const kiln_callbacks *callbacks, arena *memory, kiln_error *err) {
    const kiln_probe_grid *grid = &grids->items[number];
    resampler r = {volume, grid, callbacks, memory, err, ARENA_NEW(memory, site, grid->count, err)};
    kiln_probe *probes = ARENA_NEW(memory, kiln_probe, grid->count, err);
    kiln_probes *dense = arena_copy(memory, volume, sizeof *volume, err);
    if (!r.sites || !probes || !dense)
        return NULL;
    for (uint32_t i = 0; i < grid->count; i++) {
        r.sites[i] = site_at(&r, v3_madd(v3_from(grid->min), grid_place(grid->dims, i), grid->spacing));
        r.sites[i].is_covered = !number && has_fine_grid(grids, r.sites[i].position);
        probes[i].enabled = r.sites[i].place.zone != NULL;
    }
    dense->tree = NULL, dense->grid = *grid, dense->probes = probes;
    return resample_layers(&r, dense) && resample_masks(&r, dense) ? dense : NULL;
}
