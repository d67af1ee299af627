#include "renderman/raster/grids.h"

#include "renderman/lanes.h"

#include <stdlib.h>

bool grids_start(arena *memory, shading_worker *worker, const film *f, grid_set *set) {
    const camera_view *view = &worker->shared->scene->view;
    const float *w = view->window;
    vec2 per_unit = v2((float)f->axes[0].total / (w[1] - w[0]), (float)f->axes[1].total / (w[2] - w[3]));
    *set = (grid_set){.scale = v2(view->zoom * per_unit.x, view->zoom * per_unit.y),
                      .offset = v2(-w[0] * per_unit.x, -w[3] * per_unit.y),
                      .area = film_samples_for(f, f->pixels),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .shaded = PTHREAD_COND_INITIALIZER};
    return dice_scene(memory, worker, &set->diced) &&
           (set->records = ARENA_NEW(memory, grid_record, set->diced.grid_count, &worker->error));
}

void grids_release(grid_set *set) {
    for (uint32_t i = 0; set->records && i < set->diced.grid_count; i++)
        free(set->records[i].shaded);
    pthread_cond_destroy(&set->shaded);
}

VECTOR_CLONES static void project(const grid_set *set, const shading_level *level, float *x, float *y, float *z) {
    const sl_machine *m = &level->machine;
    const float *px = m->globals[G_P]->lanes, *py = m->globals[G_P + 1]->lanes, *pz = m->globals[G_P + 2]->lanes;
    float by_depth = level->worker->shared->scene->view.perspective;
    vec2 scale = set->scale, offset = set->offset;
    size_t count = m->count;
    EACH_LANE
    for (size_t i = 0; i < count; i++) {
        float w = by_depth * pz[i] + (1 - by_depth), shrink = w > 0 ? 1 / w : NAN;
        x[i] = px[i] * shrink * scale.x + offset.x;
        y[i] = py[i] * shrink * scale.y + offset.y;
        z[i] = pz[i];
    }
}

/* Values that are not numbers are left out. */
VECTOR_CLONES static void find_range(const float *values, uint32_t count, float *least, float *most) {
    float low[SL_BLOCK], high[SL_BLOCK];
    for (int k = 0; k < SL_BLOCK; k++)
        low[k] = INFINITY, high[k] = -INFINITY;
    uint32_t whole = count / SL_BLOCK * SL_BLOCK;
    for (size_t first = 0; first < whole; first += SL_BLOCK) {
        EACH_LANE
        for (size_t k = 0; k < SL_BLOCK; k++)
            low[k] = minf(values[first + k], low[k]), high[k] = maxf(values[first + k], high[k]);
    }
    *least = INFINITY, *most = -INFINITY;
    for (uint32_t i = whole; i < count; i++)
        *least = minf(values[i], *least), *most = maxf(values[i], *most);
    for (int k = 0; whole && k < SL_BLOCK; k++)
        *least = minf(low[k], *least), *most = maxf(high[k], *most);
}

static bool faces_away(const sl_machine *m) {
    for (uint32_t i = 0; i < m->count; i++)
        if (v3_dot(sl_triple_at(sl_global_triple(m, G_NG), i), sl_triple_at(sl_global_triple(m, G_I), i)) <= 0)
            return false;
    return true;
}

bool grids_measure(grid_set *set, shading_worker *worker, uint32_t index) {
    shading_level *level = worker_level(worker, 0);
    if (!level)
        return false;
    dice_set_level(&set->diced, index, level);
    const attributes *look = level->primitive->look;
    const camera_view *view = &worker->shared->scene->view;
    bool culls_back = look->one_sided && look->cull_backfacing;
    if (!(culls_back ? level_place(level) : level_locate(level)))
        return false;
    grid_record *record = &set->records[index];
    float planes[3][SL_MOST_POINTS], low[3], high[3];
    project(set, level, planes[0], planes[1], planes[2]);
    for (int axis = 0; axis < 3; axis++)
        find_range(planes[axis], level->machine.count, &low[axis], &high[axis]);
    bool in_view = high[2] >= view->near && low[2] <= view->far && !(culls_back && faces_away(&level->machine));
    int_box box;
    for (int axis = 0; axis < 2; axis++) {
        float first = (float)set->area.low[axis], end = (float)set->area.high[axis];
        box.low[axis] = (int32_t)clampf(low[axis] - 0.01f, first, end);
        box.high[axis] = (int32_t)clampf(high[axis] + 1, first, end);
        in_view &= box.low[axis] < box.high[axis];
    }
    const sheet *of = &set->diced.sheets[set->diced.grids[index].sheet];
    record->samples = in_view ? box : (int_box){0};
    record->nearest = low[2];
    record->must_shade = in_view ? of->baked_if_hidden : of->baked_if_unseen;
    return true;
}

static bool is_opaque(sl_machine *m) {
    for (int part = 0; part < 3; part++) {
        const sl_register *opacity = m->globals[G_OI + part];
        for (uint32_t i = 0; i < (opacity->varying ? m->count : 1); i++)
            if (opacity->lanes[i] < 1)
                return false;
    }
    return true;
}

/* One value that is not finite would spoil every pixel that the filter spreads it to. */
VECTOR_CLONES static void copy_finite(const float *from, size_t count, float scale, float *to) {
    EACH_LANE
    for (size_t i = 0; i < count; i++)
        to[i] = fabsf(from[i]) < INFINITY ? from[i] * scale : 0;
}

static shaded_grid *keep_shading(const grid_set *set, shading_level *level, float places[3][SL_MOST_POINTS]) {
    sl_machine *m = &level->machine;
    const attributes *look = level->primitive->look;
    bool opaque = is_opaque(m);
    size_t planes = opaque ? PLANE_OPACITY : PLANE_COUNT;
    shaded_grid *g = malloc(sizeof *g + (planes * m->count + GRID_SLACK) * sizeof(float));
    if (!g) {
        fail(m->err, KILN_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    /* The front's normal points at the camera, against z. */
    float shown_side = look->one_sided ? -m->globals[G_SIDE]->lanes[0] * copysignf(1, set->scale.x * set->scale.y) : 0;
    *g = (shaded_grid){m->row_length, m->count / m->row_length, opaque, look->is_matte, shown_side};
    for (int plane = 0; plane < PLANE_COLOR; plane++)
        memcpy(grid_plane(g, plane), places[plane], m->count * sizeof(float));
    for (int plane = PLANE_COLOR; plane < (int)planes; plane++)
        copy_finite(sl_spread(m, m->globals[G_CI + plane - PLANE_COLOR]), m->count,
                    !look->is_matte || plane >= PLANE_OPACITY, grid_plane(g, plane));
    memset(grid_plane(g, (int)planes), 0, GRID_SLACK * sizeof(float));
    return g;
}

static bool shade(grid_set *set, shading_worker *worker, uint32_t index) {
    shading_level *level = worker_level(worker, 0);
    if (!level)
        return false;
    dice_set_level(&set->diced, index, level);
    level->bakes = true;
    if (!level_place(level))
        return false;
    float places[3][SL_MOST_POINTS];
    project(set, level, places[0], places[1], places[2]); /* first, since a surface shader may assign to P */
    grid_record *record = &set->records[index];
    return level_shade(level) && (record->users == 0 || (record->shaded = keep_shading(set, level, places)));
}

bool grids_try_shading(grid_set *set, shading_worker *worker, uint32_t index) {
    grid_record *record = &set->records[index];
    grid_state expected = GRID_WAITING;
    if (!atomic_compare_exchange_strong(&record->state, &expected, GRID_BEING_SHADED))
        return true;
    bool ok = shade(set, worker, index) || worker_fail(worker);
    pthread_mutex_lock(&set->lock);
    record->state = GRID_SHADED;
    pthread_cond_broadcast(&set->shaded);
    pthread_mutex_unlock(&set->lock);
    return ok;
}

const shaded_grid *grids_wait(grid_set *set, uint32_t index) {
    grid_record *record = &set->records[index];
    if (record->state != GRID_SHADED) {
        pthread_mutex_lock(&set->lock);
        while (record->state != GRID_SHADED)
            pthread_cond_wait(&set->shaded, &set->lock);
        pthread_mutex_unlock(&set->lock);
    }
    return record->shaded;
}

void grids_leave(grid_set *set, uint32_t index) {
    grid_record *record = &set->records[index];
    if (--record->users == 0) {
        free(record->shaded);
        record->shaded = NULL;
    }
}
