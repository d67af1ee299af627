#include "unwrap/islands.h"

#include "base/vec3.h"

#include <stdatomic.h>

enum { LEAST_PARALLEL_ITEMS = 1 << 16 };

static uint32_t parent_of(const linkage *l, uint32_t item) {
    return atomic_load_explicit(&l->parents[item], memory_order_relaxed);
}

static void set_parent(const linkage *l, uint32_t item, uint32_t parent) {
    atomic_store_explicit(&l->parents[item], parent, memory_order_relaxed);
}

bool linkage_start(uint32_t count, arena *memory, linkage *out, kiln_error *err) {
    *out = (linkage){count, arena_alloc(memory, count, sizeof *out->parents, err)};
    if (!out->parents)
        return false;
#pragma omp parallel for if (count >= LEAST_PARALLEL_ITEMS)
    for (uint32_t i = 0; i < count; i++)
        set_parent(out, i, i);
    return true;
}

uint32_t linkage_root(const linkage *l, uint32_t item) {
    for (uint32_t parent; (parent = parent_of(l, item)) != item; item = parent) {
        uint32_t grandparent = parent_of(l, parent);
        if (grandparent != parent)
            set_parent(l, item, parent = grandparent);
    }
    return item;
}

void linkage_join(const linkage *l, uint32_t a, uint32_t b) {
    while ((a = linkage_root(l, a)) != (b = linkage_root(l, b))) {
        uint32_t higher = MAX(a, b);
        if (atomic_compare_exchange_weak(&l->parents[higher], &higher, MIN(a, b)))
            return;
    }
}

/* Replaces each root's size by its batch, and leaves the size of batch i in starts[i + 2]. */
static void choose_batches(uint32_t *of_root, uint32_t item_count, uint32_t size, island_batches *out) {
    uint32_t *sizes = out->starts + 2, open = out->count++;
    for (uint32_t i = 0; i < item_count; i++) {
        if (!of_root[i])
            continue;
        if (sizes[open] >= size)
            open = out->count++;
        uint32_t batch = of_root[i] >= size ? out->count++ : open;
        sizes[batch] += of_root[i];
        of_root[i] = batch;
    }
}

bool batch_islands(const linkage *l, uint32_t size, arena *memory, island_batches *out, kiln_error *err) {
    arena scratch = {0};
    *out = (island_batches){0, ARENA_NEW(memory, uint32_t, (size_t)l->count / size + 3, err),
                            ARENA_NEW(memory, uint32_t, l->count, err), ARENA_NEW(memory, uint32_t, l->count, err)};
    uint32_t *of_root =
        out->starts && out->members && out->places ? ARENA_NEW(&scratch, uint32_t, l->count, err) : NULL;
    if (!of_root)
        return false;
    uint32_t *roots = out->places;
#pragma omp parallel for if (l->count >= LEAST_PARALLEL_ITEMS)
    for (uint32_t i = 0; i < l->count; i++)
        roots[i] = linkage_root(l, i);
    for (uint32_t i = 0; i < l->count; i++)
        of_root[roots[i]]++;
    choose_batches(of_root, l->count, size, out);
    for (uint32_t batch = 0; batch < out->count; batch++)
        out->starts[batch + 2] += out->starts[batch + 1];
    for (uint32_t i = 0; i < l->count; i++)
        out->members[out->places[i] = out->starts[of_root[roots[i]] + 1]++] = i;
    arena_release(&scratch);
    return true;
}
