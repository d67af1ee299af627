#include "renderman/raster/dice.h"

#include "renderman/lanes.h"
#include "renderman/shade/probe.h"

enum {
    DEEPEST_SPLIT = 40,
    MOST_GRIDS = 1 << 24,
    SMALL_SHEET = 4 * GRID_SIDE * GRID_SIDE,
    LARGE_SHEET = 16 * SMALL_SHEET
};
static const double MOST_POINTS = 1 << 30;
static const float MOST_PERSPECTIVE = 1.6f; /* in one sheet, whose near and far parts are divided alike */

typedef struct dicer {
    arena *memory;
    shading_worker *worker;
    const camera_view *view;
    uint64_t grid_count;
    double point_count;
    dicing *out;
} dicer;

/* A bit for each of the view's six sides that `p` is beyond, with the window widened by `margin` of its size. */
static uint32_t sides_beyond(const camera_view *view, vec3 p, float margin) {
    const float *w = view->window;
    float scale = (view->perspective ? p.z : 1) / view->zoom;
    float half_x = fabsf(w[1] - w[0]) * (0.5f + margin + 8.0f / (float)view->width),
          x = p.x - (w[0] + w[1]) / 2 * scale;
    float half_y = fabsf(w[3] - w[2]) * (0.5f + margin + 8.0f / (float)view->height),
          y = p.y - (w[2] + w[3]) / 2 * scale;
    return (x < -half_x * scale) | (x > half_x * scale) << 1 | (y < -half_y * scale) << 2 | (y > half_y * scale) << 3 |
           (p.z < view->near) << 4 | (p.z > view->far) << 5;
}

static float longest_axis(const transform *t) {
    float x = v3_length(transform_vector(t, v3(1, 0, 0))), y = v3_length(transform_vector(t, v3(0, 1, 0)));
    return maxf(maxf(x, y), v3_length(transform_vector(t, v3(0, 0, 1))));
}

/* How far its points may move in camera space; negative when that is unknown. */
static float displacement_reach(const dicer *d, const primitive *of) {
    if (!of->look->displacement)
        return 0;
    transform from_world = matrix_to_transform(&d->view->from_world);
    float in_world = maxf(longest_axis(&from_world), 1) * of->look->bound_in_world;
    float reach = in_world + longest_axis(&of->to_camera) * of->look->bound_in_object;
    return reach > 0 ? reach : -1;
}

static bool is_outside(const dicer *d, const patch_probe *probe, float slack) {
    if (probe->side > 3) /* the surface bulges between the probe's points */
        slack += v3_length(box3_size(probe->bounds)) / (float)(probe->side - 1);
    uint32_t shared = ~0u;
    for (uint32_t i = 0; i < probe->side * probe->side && shared; i++)
        for (int corner = 0; corner < (slack > 0 ? 8 : 1); corner++) {
            vec3 toward = v3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
            shared &= sides_beyond(d->view, v3_madd(probe->points[i], toward, slack), 0);
        }
    return shared;
}

static bool sticks_out(const dicer *d, const patch_probe *probe) {
    for (uint32_t i = 0; i < probe->side * probe->side; i++)
        if (sides_beyond(d->view, probe->points[i], 0.25f))
            return true;
    return false;
}

/* With binary dicing every grid's side is a power of two: one such grid, or a whole number of the largest. */
static uint32_t round_divisions(float wanted, bool binary) {
    uint32_t count = (uint32_t)clampf(ceilf(wanted - 0.01f), 1, 1 << 24), power = 1;
    while (binary && power < MIN(count, GRID_SIDE))
        power *= 2;
    return (count + power - 1) / power * power;
}

static uint32_t grids_along(const sheet *s, int axis) { return (s->divisions[axis] + GRID_SIDE - 1) / GRID_SIDE; }

static bool add_sheet(dicer *d, sheet s, const float wanted[2], const primitive *of) {
    for (int axis = 0; axis < 2; axis++) {
        s.divisions[axis] = round_divisions(wanted[axis], of->look->binary_dicing);
        s.span[axis] = (axis ? s.part.size.y : s.part.size.x) / maxf(wanted[axis], 1);
    }
    d->point_count += (double)s.divisions[0] * s.divisions[1];
    d->grid_count += (uint64_t)grids_along(&s, 0) * grids_along(&s, 1);
    if (d->point_count > MOST_POINTS || d->grid_count > MOST_GRIDS)
        return fail_at(&d->worker->error, of->where,
                       "the frame needs more than 2^30 shading points or 2^24 grids; raise ShadingRate");
    sheet *added = ARENA_APPEND(d->memory, d->out->sheets, d->out->sheet_count, &d->worker->error);
    if (added)
        *added = s;
    return added;
}

static bool dice_part(dicer *d, sheet s, uint32_t depth) {
    const primitive *of = &d->worker->shared->scene->primitives[s.primitive];
    patch_probe probe;
    float wanted[2];
    if (!probe_patch(d->worker, of, s.patch, s.part, &probe))
        return false;
    float reach = displacement_reach(d, of);
    bool can_cull = !s.baked_if_unseen && reach >= 0;
    if (can_cull && is_outside(d, &probe, reach))
        return true;
    probe_pixels(&probe, d->view, of->look->raster_orient, wanted);
    for (int axis = 0; axis < 2; axis++)
        wanted[axis] /= sqrtf(of->look->shading_rate);
    float points = maxf(wanted[0], 1) * maxf(wanted[1], 1);
    float perspective = probe_perspective(&probe, d->view);
    bool is_uneven = perspective > MOST_PERSPECTIVE && points * squared(perspective) > SMALL_SHEET;
    bool splits = is_uneven || (can_cull && points > LARGE_SHEET && sticks_out(d, &probe));
    if (splits && depth == DEEPEST_SPLIT) /* it passes through the eye */
        wanted[0] = minf(wanted[0], 8 * GRID_SIDE), wanted[1] = minf(wanted[1], 8 * GRID_SIDE);
    if (!splits || depth == DEEPEST_SPLIT)
        return add_sheet(d, s, wanted, of);
    if (is_uneven) /* by its true shape: depth runs along the side that looks short */
        probe_pixels(&probe, d->view, false, wanted);
    bool along_u = wanted[0] >= wanted[1];
    *(along_u ? &s.part.size.x : &s.part.size.y) /= 2;
    sheet second = s;
    second.part.start =
        v2(s.part.start.x + (along_u ? s.part.size.x : 0), s.part.start.y + (along_u ? 0 : s.part.size.y));
    return dice_part(d, s, depth + 1) && dice_part(d, second, depth + 1);
}

static void list_grids(dicing *diced) {
    for (uint32_t index = 0; index < diced->sheet_count; index++) {
        const sheet *s = &diced->sheets[index];
        const uint32_t counts[] = {grids_along(s, 0), grids_along(s, 1)};
        for (uint32_t i = 0; i < counts[0] * counts[1]; i++) {
            grid *g = &diced->grids[diced->grid_count++];
            g->sheet = index;
            for (int axis = 0; axis < 2; axis++) {
                uint64_t place = axis ? i / counts[0] : i % counts[0];
                g->first[axis] = (uint32_t)(place * s->divisions[axis] / counts[axis]);
                g->size[axis] = (uint32_t)((place + 1) * s->divisions[axis] / counts[axis]) - g->first[axis];
            }
        }
    }
}

bool dice_scene(arena *memory, shading_worker *worker, dicing *diced) {
    const render_scene *scene = worker->shared->scene;
    dicer d = {memory, worker, &scene->view, .out = diced};
    *diced = (dicing){0};
    for (uint32_t i = 0; i < scene->primitive_count; i++) {
        const primitive *of = &scene->primitives[i];
        sheet whole = {i, .part = {{0, 0}, {1, 1}}};
        whole.baked_if_hidden = attributes_needs(of->look) & SL_NEEDS_CLOUD && !of->look->cull_hidden;
        whole.baked_if_unseen = whole.baked_if_hidden && !of->look->cull_backfacing;
        for (; of->look->camera_sees && whole.patch < of->geometry->patch_count; whole.patch++)
            if (!dice_part(&d, whole, 0))
                return false;
    }
    if (!(diced->grids = ARENA_NEW(memory, grid, d.grid_count, &worker->error)))
        return false;
    list_grids(diced);
    return true;
}

void dice_set_level(const dicing *diced, uint32_t index, shading_level *level) {
    const grid *g = &diced->grids[index];
    const sheet *s = &diced->sheets[g->sheet];
    float us[GRID_SIDE + 1], vs[GRID_SIDE + 1];
    for (uint32_t i = 0; i <= g->size[0]; i++)
        us[i] = s->part.start.x + s->part.size.x * ((float)(g->first[0] + i) / (float)s->divisions[0]);
    for (uint32_t i = 0; i <= g->size[1]; i++)
        vs[i] = s->part.start.y + s->part.size.y * ((float)(g->first[1] + i) / (float)s->divisions[1]);
    level_set_grid(level, &level->worker->shared->scene->primitives[s->primitive], s->patch, us, g->size[0] + 1, vs,
                   g->size[1] + 1);
    sl_set_uniform(level->machine.globals[G_DU], s->span[0]);
    sl_set_uniform(level->machine.globals[G_DV], s->span[1]);
    level->machine.seed = scramble(index + 1);
    level->bakes = false;
    level->shares_last_column = g->first[0] + g->size[0] < s->divisions[0];
    level->shares_last_row = g->first[1] + g->size[1] < s->divisions[1];
    level->order = (uint64_t)index << 32;
}
