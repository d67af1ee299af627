#include "export/volumes.h"

#include "base/vec3_array.h"

#include <stdlib.h>

static float space_of(const kiln_probes *volume) {
    vec3 size = v3_sub(v3_from(volume->grid.max), v3_from(volume->grid.min));
    size = v3_add(size, v3_all(volume->grid.spacing));
    return size.x * size.y * size.z;
}

const kiln_probes *main_volume(const bake_folder *bake) {
    const kiln_probes *largest = NULL;
    for (uint32_t i = 0; i < bake->of[BAKED_PROBES].count; i++) {
        const kiln_probes *volume = bake->of[BAKED_PROBES].items[i].probes;
        largest = !largest || space_of(volume) > space_of(largest) ? volume : largest;
    }
    return largest;
}

static int finest_first(const void *a, const void *b) {
    const baked *first = a, *second = b;
    float wider = first->probes->grid.spacing - second->probes->grid.spacing;
    return wider == 0 ? strcmp(first->folder, second->folder) : wider < 0 ? -1 : 1;
}

baked *volumes_in_order(const bake_folder *bake, arena *memory, kiln_error *err) {
    const baked_list *all = &bake->of[BAKED_PROBES];
    const kiln_probes *widest = main_volume(bake);
    baked *sorted = ARENA_NEW(memory, baked, all->count, err);
    for (uint32_t i = 0, locals = 0; sorted && i < all->count; i++)
        sorted[all->items[i].probes == widest ? all->count - 1 : locals++] = all->items[i];
    if (sorted && all->count)
        qsort(sorted, all->count - 1, sizeof *sorted, finest_first);
    return sorted;
}

float_list baked_hours(const bake_folder *bake, const recipe *r) {
    const kiln_probes *volume = main_volume(bake);
    const kiln_lightmap *map = bake->of[BAKED_LIGHTMAP].count ? bake->of[BAKED_LIGHTMAP].items->lightmap : NULL;
    float_list hours = r->anchors;
    if (map || volume) {
        hours.count = map ? map->anchor_count : volume->anchor_count;
        hours.items = (float *)(map ? map->anchors : volume->anchors);
    }
    return hours;
}
