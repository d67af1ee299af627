#include "renderman/cloud/points.h"

enum { SUMMARY_SHIFT = 4, TASK_NODES = 64, THREADED_POINTS = 50000 };

typedef struct cell {
    float low[3], high[3];
} cell;

typedef struct subtree_facts {
    bool sound;
    float least_radius, largest_radius;
} subtree_facts;

static inline bool record_sound(const point_cloud *cloud, const point_record *r, const cell *within) {
    bool sound = (r->radius >= 0) & (r->radius < INFINITY) & v3_finite(record_normal(r)) &
                 (r->first_value <= (cloud->count - 1) * cloud->value_count);
    for (int axis = 0; axis < 3; axis++)
        sound &= (r->position[axis] >= within->low[axis]) & (r->position[axis] <= within->high[axis]);
    return sound;
}

static inline subtree_facts join(subtree_facts a, subtree_facts b) {
    return (subtree_facts){a.sound && b.sound, minf(a.least_radius, b.least_radius),
                           maxf(a.largest_radius, b.largest_radius)};
}

/* Checks that every point lies on its side of its ancestors' planes, and notes the largest radii on the way. */
static subtree_facts check_subtree(point_cloud *cloud, uint32_t node, cell *within) {
    const point_record *r = &cloud->records[node];
    subtree_facts facts = {record_sound(cloud, r, within), r->radius > 0 ? r->radius : INFINITY, r->radius};
    if (2 * node > cloud->count)
        return facts;
    uint32_t axis = r->axis;
    if (axis > 2)
        return (subtree_facts){0};
    subtree_facts lower, upper = facts;
    cell below = *within, above = *within;
    below.high[axis] = above.low[axis] = r->position[axis];
    if (node < TASK_NODES && cloud->count > THREADED_POINTS) {
#pragma omp task shared(lower, below)
        lower = check_subtree(cloud, 2 * node, &below);
        upper = check_subtree(cloud, 2 * node + 1, &above);
#pragma omp taskwait
    } else {
        lower = check_subtree(cloud, 2 * node, &below);
        if (2 * node < cloud->count)
            upper = check_subtree(cloud, 2 * node + 1, &above);
    }
    facts = join(facts, join(lower, upper));
    if (node < cloud->summary_count)
        cloud->largest_radius[node] = facts.largest_radius;
    return facts;
}

static bool check_tree(point_cloud *cloud) {
    cell all;
    v3_store(cloud->bounds.min, all.low);
    v3_store(cloud->bounds.max, all.high);
    subtree_facts facts;
#pragma omp parallel if (cloud->count > THREADED_POINTS)
#pragma omp single
    facts = check_subtree(cloud, 1, &all);
    cloud->least_radius = facts.least_radius;
    cloud->largest_radius[0] = facts.largest_radius;
    return facts.sound;
}

bool points_open(arena *memory, byte_reader from, const char *path, cloud_layout *layout, point_cloud *cloud,
                 kiln_error *err) {
    if (!layout_read(&from, path, layout, err))
        return false;
    uint32_t count = reader_u32(&from);
    reader_take(&from, NULL, 4); /* the capacity of the writer's array */
    if (!from.short_of_data &&
        (count == 0 || count > KILN_CLOUD_MOST_POINTS || (uint64_t)count * layout->value_count > INT32_MAX))
        return fail_in(err, path, "the file claims %u points; a cloud holds 1 to %d", count, KILN_CLOUD_MOST_POINTS);
    *cloud = (point_cloud){count, layout->value_count, (const point_record *)from.at,
                           .summary_count = (count >> SUMMARY_SHIFT) + 1};
    reader_take(&from, NULL, (count + 1) * sizeof(point_record));
    reader_take(&from, &cloud->bounds, sizeof cloud->bounds);
    cloud->values = (const stored_float *)from.at;
    reader_take(&from, NULL, (size_t)count * layout->value_count * sizeof(float) + 4);
    if (from.short_of_data)
        return fail_in(err, path, "the file is cut off");
    if (!v3_finite(box3_size(cloud->bounds)))
        return fail_in(err, path, "the file is damaged: its bounds are not finite");
    cloud->largest_radius = ARENA_NEW(memory, float, cloud->summary_count, err);
    if (!cloud->largest_radius)
        return false;
    return check_tree(cloud) || fail_in(err, path, "the file is damaged: a point is out of place or not a number");
}
