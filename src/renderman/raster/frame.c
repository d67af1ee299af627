/* Threads take buckets in order, and draw each one's grids from the front. A grid is shaded once, by the first bucket
 * that cannot hide it, so what is shaded and baked does not depend on the threads. */
#include "renderman/raster/frame.h"

#include "renderman/raster/grids.h"

#include <stdlib.h>

typedef struct bucket_entry {
    float nearest;
    uint32_t grid;
} bucket_entry;

typedef struct frame {
    arena memory;
    shading shared;
    film image;
    grid_set grids;
    int32_t bucket_side, columns, rows;
    size_t *starts; /* of each bucket's entries, and then their number */
    bucket_entry *entries;
    atomic_uint finished; /* buckets and unseen grids */
    uint32_t task_count, *unseen;
} frame;

static int_box bucket_pixels(const frame *f, int32_t index) {
    const int32_t place[] = {index % f->columns, index / f->columns};
    int_box box;
    for (int axis = 0; axis < 2; axis++) {
        box.low[axis] = f->image.pixels.low[axis] + place[axis] * f->bucket_side;
        box.high[axis] = MIN(box.low[axis] + f->bucket_side, f->image.pixels.high[axis]);
    }
    return box;
}

static int_box buckets_under(const frame *f, int_box samples) {
    int_box range = {0};
    for (int i = 0; i < 2 && samples.high[0] > 0; i++) {
        const film_axis *axis = &f->image.axes[i];
        int32_t origin = f->image.pixels.low[i] * axis->samples, size = f->bucket_side * axis->samples;
        range.low[i] = MAX(samples.low[i] - axis->margin - origin, 0) / size;
        range.high[i] = MIN((samples.high[i] - 1 + axis->margin - origin) / size + 1, i ? f->rows : f->columns);
    }
    return range;
}

/* Once to count the grids of each bucket, and again to list them. */
static void sort_into_buckets(frame *f, bool listing) {
    for (uint32_t index = 0; index < f->grids.diced.grid_count; index++) {
        grid_record *record = &f->grids.records[index];
        int_box range = buckets_under(f, record->samples);
        record->users = (uint32_t)((range.high[0] - range.low[0]) * (range.high[1] - range.low[1]));
        for (int32_t y = range.low[1]; y < range.high[1]; y++)
            for (int32_t x = range.low[0]; x < range.high[0]; x++)
                if (listing)
                    f->entries[--f->starts[y * f->columns + x]] = (bucket_entry){record->nearest, index};
                else
                    f->starts[y * f->columns + x]++;
        if (listing && record->must_shade && record->users == 0)
            f->unseen[f->task_count++ - (uint32_t)(f->columns * f->rows)] = index;
    }
}

static bool plan_buckets(frame *f, kiln_error *err) {
    const int_box *pixels = &f->image.pixels;
    int32_t width = pixels->high[0] - pixels->low[0], height = pixels->high[1] - pixels->low[1];
    bool is_small = width * height < 1 << 18 || f->image.axes[0].samples * f->image.axes[1].samples > 9;
    f->bucket_side = is_small ? FILM_WIDEST_BUCKET / 2 : FILM_WIDEST_BUCKET;
    f->columns = (width + f->bucket_side - 1) / f->bucket_side,
    f->rows = (height + f->bucket_side - 1) / f->bucket_side;
    f->task_count = (uint32_t)(f->columns * f->rows);
    f->unseen = ARENA_NEW(&f->memory, uint32_t, f->grids.diced.grid_count, err);
    if (!f->unseen || !(f->starts = ARENA_NEW(&f->memory, size_t, f->task_count + 1, err)))
        return false;
    sort_into_buckets(f, false);
    for (uint32_t i = 0; i < f->task_count; i++)
        f->starts[i + 1] += f->starts[i];
    if (!(f->entries = ARENA_NEW(&f->memory, bucket_entry, f->starts[f->task_count], err)))
        return false;
    sort_into_buckets(f, true);
    return true;
}

static int nearest_first(const void *a, const void *b) {
    const bucket_entry *first = a, *second = b;
    return first->nearest != second->nearest ? (first->nearest < second->nearest ? -1 : 1)
                                             : (int)first->grid - (int)second->grid;
}

/* While another thread shades the grid that is due, this one shades later grids that are certain to be needed. */
static const shaded_grid *obtain(frame *f, shading_worker *worker, const bucket_entry *due, const bucket_entry *end) {
    const grid_record *records = f->grids.records;
    for (const bucket_entry *next = due; next < MIN(end, due + 64) && records[due->grid].state != GRID_SHADED; next++)
        if ((next == due || records[next->grid].must_shade) && !grids_try_shading(&f->grids, worker, next->grid))
            return NULL;
    return grids_wait(&f->grids, due->grid);
}

static bool render_bucket(frame *f, shading_worker *worker, bucket *b, int32_t index) {
    bucket_entry *first = f->entries + f->starts[index], *end = f->entries + f->starts[index + 1];
    if (first == end && film_starts_blank(&f->image))
        return true;
    int_box pixels = bucket_pixels(f, index);
    qsort(first, (size_t)(end - first), sizeof *first, nearest_first);
    bucket_clear(b, film_samples_for(&f->image, pixels));
    for (const bucket_entry *entry = first; entry < end; entry++) {
        const grid_record *record = &f->grids.records[entry->grid];
        if (f->shared.failed)
            return false;
        if (!bucket_hides(b, record->samples, record->nearest)) {
            const shaded_grid *shaded = obtain(f, worker, entry, end);
            if (!shaded || !bucket_draw(b, shaded, &worker->error))
                return false;
        } else if (record->must_shade && !grids_try_shading(&f->grids, worker, entry->grid)) {
            return false;
        }
        grids_leave(&f->grids, entry->grid);
    }
    bucket_finish(b);
    film_develop(&f->image, pixels, &b->samples);
    return true;
}

static bool do_task(frame *f, shading_worker *worker, bucket *b, uint32_t task) {
    uint32_t bucket_count = (uint32_t)(f->columns * f->rows);
    bool ok = task < bucket_count ? render_bucket(f, worker, b, (int32_t)task)
                                  : grids_try_shading(&f->grids, worker, f->unseen[task - bucket_count]);
    return ok && session_progress(f->shared.run, "render", (double)++f->finished / f->task_count, &worker->error);
}

static void run_worker(frame *f) {
    const camera_view *view = &f->shared.scene->view;
    shading_worker worker = {&f->shared};
    bucket b;
    size_t capacity = 1;
    for (int i = 0; i < 2; i++)
        capacity *= (size_t)(FILM_WIDEST_BUCKET * f->image.axes[i].samples + 2 * f->image.axes[i].margin);
    if (!bucket_start(&b, capacity, view->near, view->far, &worker.error))
        worker_fail(&worker);
#pragma omp for schedule(dynamic, 16)
    for (uint32_t i = 0; i < f->grids.diced.grid_count; i++)
        if (!f->shared.failed && !grids_measure(&f->grids, &worker, i))
            worker_fail(&worker);
#pragma omp single
    if (!f->shared.failed && !plan_buckets(f, &worker.error))
        worker_fail(&worker);
#pragma omp for schedule(dynamic) nowait
    for (uint32_t task = 0; task < f->task_count; task++)
        if (!f->shared.failed && !do_task(f, &worker, &b, task))
            worker_fail(&worker);
    bucket_release(&b);
    worker_release(&worker);
}

static bool shade_frame(frame *f, kiln_error *err) {
    shading_worker worker = {&f->shared};
    if (!grids_start(&f->memory, &worker, &f->image, &f->grids))
        worker_fail(&worker);
    worker_release(&worker);
    if (!f->shared.failed) {
#pragma omp parallel
        run_worker(f);
    }
    grids_release(&f->grids);
    return shading_succeeded(&f->shared, err);
}

bool frame_render(session *run, const render_scene *scene, const film_options *options, kiln_error *err) {
    frame f = {0};
    bool ok = film_claim(options, run, err) &&
              film_start(&f.memory, options, scene->view.width, scene->view.height, &f.image, err) &&
              shading_start(&f.shared, run, scene, err) && shading_expect_files(&f.shared, err) &&
              shade_frame(&f, err) && shading_write_clouds(&f.shared, err);
    shading_release(&f.shared);
    ok = ok && film_write(&f.image, run, err);
    ledger_end_claims(&run->files);
    arena_release(&f.memory);
    return ok;
}
