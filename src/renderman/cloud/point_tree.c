#include "renderman/cloud/point_tree.h"

#include "base/arena.h"

enum { RANKED_KEYS = 12, SAMPLED_KEYS = 1024, TASK_KEYS = 16384 };

static inline uint64_t rank_of(const point_key *key, uint32_t axis) {
    return (uint64_t)key->ordered[axis] << 32 | key->index;
}

/* Moves the keys up to `pivot` to the front, without a branch to mispredict, and counts them. */
static uint32_t partition(point_key *keys, uint32_t count, uint32_t axis, uint64_t pivot) {
    point_key *low = keys;
    for (point_key *next = keys; next < keys + count; next++) {
        bool is_low = rank_of(next, axis) <= pivot;
        point_key moved = *next;
        *next = *low;
        *low = moved;
        low += is_low;
    }
    return (uint32_t)(low - keys);
}

static void sort_few(point_key *keys, uint32_t count, uint32_t axis) {
    point_key copies[RANKED_KEYS];
    uint64_t ranks[RANKED_KEYS];
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = keys[i];
        ranks[i] = rank_of(&keys[i], axis);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = 0;
        for (uint32_t k = 0; k < count; k++)
            place += ranks[k] < ranks[i];
        keys[place] = copies[i];
    }
}

static void select_key(point_key *keys, uint32_t count, uint32_t wanted, uint32_t axis);

/* Never the largest key. From a sample of many keys, one a little past `wanted`, towards the middle. */
static uint64_t choose_pivot(const point_key *keys, uint32_t count, uint32_t wanted, uint32_t axis) {
    if (count < SAMPLED_KEYS) {
        uint64_t a = rank_of(&keys[count / 6], axis), b = rank_of(&keys[count / 2], axis);
        uint64_t c = rank_of(&keys[count - 1 - count / 6], axis), low = MIN(a, b), high = MAX(a, b);
        return MAX(low, MIN(high, c));
    }
    point_key sample[256];
    uint32_t size = MIN(count / 32, (uint32_t)COUNT_OF(sample)), stride = count / size;
    for (uint32_t i = 0; i < size; i++)
        sample[i] = keys[i * stride + i * 7919 % stride];
    uint32_t place = (uint32_t)((uint64_t)wanted * size / count), margin = size / 32 + 1;
    place = wanted < count / 2 ? place + margin : place - margin;
    select_key(sample, size, place, axis);
    return rank_of(&sample[place], axis);
}

/* Leaves the key of rank `wanted` at that place, with the smaller ones before it. */
static void select_key(point_key *keys, uint32_t count, uint32_t wanted, uint32_t axis) {
    while (count > RANKED_KEYS) {
        uint32_t low = partition(keys, count, axis, choose_pivot(keys, count, wanted, axis));
        if (wanted < low) {
            count = low;
        } else {
            keys += low;
            count -= low;
            wanted -= low;
        }
    }
    sort_few(keys, count, axis);
}

static uint32_t left_subtree_size(uint32_t count) {
    uint32_t bottom_width = 1u << (31 - __builtin_clz(count)), bottom = count - (bottom_width - 1);
    return count == 1 ? 0 : bottom_width / 2 - 1 + MIN(bottom, bottom_width / 2);
}

static float coordinate_of(const point_key *key, uint32_t axis) {
    uint32_t bits = key->ordered[axis];
    return bits_float(bits ^ (bits >> 31 ? 0x80000000u : ~0u));
}

static box3 cut_box(box3 box, uint32_t axis, float at, bool upper_half) {
    vec3 *side = upper_half ? &box.min : &box.max;
    *side = v3(axis == 0 ? at : side->x, axis == 1 ? at : side->y, axis == 2 ? at : side->z);
    return box;
}

static void build_subtree(tree_node *nodes, point_key *keys, uint32_t count, uint32_t node, box3 box) {
    while (count) {
        vec3 size = box3_size(box);
        uint32_t axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
        uint32_t left = left_subtree_size(count);
        if (count > 1)
            select_key(keys, count, left, axis);
        nodes[node] = (tree_node){keys[left].index, axis};
        float plane = coordinate_of(&keys[left], axis);
        box3 lower = cut_box(box, axis, plane, false);
        if (left > TASK_KEYS) {
#pragma omp task firstprivate(nodes, keys, left, node, lower)
            build_subtree(nodes, keys, left, 2 * node, lower);
        } else if (left == 1) {
            nodes[2 * node] = (tree_node){keys->index}; /* a leaf splits nothing, so any axis will do */
        } else if (left) {
            build_subtree(nodes, keys, left, 2 * node, lower);
        }
        box = cut_box(box, axis, plane, true);
        keys += left + 1;
        count -= left + 1;
        node = 2 * node + 1;
    }
}

void point_tree_build(point_key *keys, uint32_t count, box3 bounds, tree_node *nodes) {
    build_subtree(nodes, keys, count, 1, bounds);
}
