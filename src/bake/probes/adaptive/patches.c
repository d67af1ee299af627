#include "bake/probes/adaptive/patches.h"

enum { NORMAL_STEPS = 5, KEYS = 2 * 8 * NORMAL_STEPS * NORMAL_STEPS * NORMAL_STEPS };
_Static_assert(KEYS *MOST_ZONES <= UINT16_MAX, "a leaf's patches are counted in 16 bits");

static uint32_t key_of(const light_sample *s) {
    vec3 steps = v3_madd(v3_all(NORMAL_STEPS / 2.0f), octahedral_unpack(s->normal), 0.4f * NORMAL_STEPS);
    uint32_t facing = ((uint32_t)steps.x * NORMAL_STEPS + (uint32_t)steps.y) * NORMAL_STEPS + (uint32_t)steps.z;
    return 16 * facing + 8 * s->is_behind + octant_of(s->point);
}

static uint32_t number_patches(const sample_list *list, uint16_t *of_sample) {
    uint16_t after[KEYS]; /* 1 more than the last patch with that key */
    uint32_t count = 0, first_of_zone = 0;
    if (list->count)
        memset(after, 0, sizeof after);
    for (uint32_t i = 0; i < list->count; i++) {
        uint16_t *own = &after[key_of(&list->items[i])];
        first_of_zone = i && list->items[i].zone != list->items[i - 1].zone ? count : first_of_zone;
        if (*own <= first_of_zone)
            *own = (uint16_t)++count;
        of_sample[i] = *own - 1;
    }
    return count;
}

static void place_patches(const sample_list *list, const uint16_t *of_sample, patch *patches, uint32_t count) {
    for (uint32_t i = 0; i < list->count; i++) {
        const light_sample *s = &list->items[i];
        patch *p = &patches[of_sample[i]];
        *p = (patch){v3_add(p->point, s->point), v3_add(p->normal, octahedral_unpack(s->normal)), s->zone, s->is_behind,
                     .weight = p->weight + 1};
    }
    for (patch *p = patches; p < patches + count; p++)
        p->point = v3_scale(p->point, 1 / p->weight[0]), p->normal = v3_unit(p->normal);
}

bool group_samples(const octree *tree, voxel_list leaves, arena *memory, patch_set *set, kiln_error *err) {
    size_t *firsts = ARENA_NEW(memory, size_t, leaves.count + 1, err);
    for (uint32_t i = 0; firsts && i < leaves.count; i++)
        firsts[i + 1] = firsts[i] + tree->voxels[leaves.items[i]].samples[ON_SURFACE].count;
    if (!firsts || !(set->starts = ARENA_NEW(memory, uint32_t, leaves.count + 1, err)) ||
        !(set->of_sample = ARENA_NEW(memory, uint16_t, firsts[leaves.count], err)))
        return false;
#pragma omp parallel for schedule(dynamic, 256)
    for (uint32_t i = 0; i < leaves.count; i++)
        set->starts[i + 1] =
            number_patches(&tree->voxels[leaves.items[i]].samples[ON_SURFACE], set->of_sample + firsts[i]);
    for (uint32_t i = 0; i < leaves.count; i++)
        set->starts[i + 1] += set->starts[i];
    if (!(set->patches = ARENA_NEW(memory, patch, set->starts[leaves.count], err)))
        return false;
#pragma omp parallel for schedule(dynamic, 256)
    for (uint32_t i = 0; i < leaves.count; i++)
        place_patches(&tree->voxels[leaves.items[i]].samples[ON_SURFACE], set->of_sample + firsts[i],
                      set->patches + set->starts[i], set->starts[i + 1] - set->starts[i]);
    return true;
}
