#include "renderman/cloud/discs.h"

typedef struct disc_cluster {
    vec3 centre, facing; /* `facing` sums normal times area */
    vec3 radiosity;
    float area, extent; /* every disc's centre is within `extent` */
} disc_cluster;

static disc_cluster disc_of(const disc_tree *tree, uint32_t node) {
    const point_record *r = &tree->cloud->records[node];
    const stored_float *values = tree->cloud->values + r->first_value;
    disc_cluster disc = {.centre = record_position(r)};
    disc.area = clampf(tree->area ? values[tree->area->offset] : PI_F * squared(r->radius), 0, 1e30f);
    disc.facing = v3_scale(v3_unit(record_normal(r)), disc.area);
    if (tree->radiosity) {
        values += tree->radiosity->offset;
        disc.radiosity = v3(values[0], values[1], values[2]);
    }
    return disc;
}

static disc_cluster merge(disc_cluster a, disc_cluster b) {
    float area = a.area + b.area, share = area > 0 ? b.area / area : 0.5f,
          apart = v3_length(v3_sub(a.centre, b.centre));
    return (disc_cluster){v3_mix(a.centre, b.centre, share), v3_add(a.facing, b.facing),
                          v3_mix(a.radiosity, b.radiosity, share), area,
                          maxf(a.extent + apart * share, b.extent + apart * (1 - share))};
}

static disc_cluster cluster_subtree(disc_tree *tree, uint32_t node) {
    disc_cluster all = disc_of(tree, node);
    if (2 * node < tree->cloud->count)
        all = merge(merge(cluster_subtree(tree, 2 * node), cluster_subtree(tree, 2 * node + 1)), all);
    else if (2 * node == tree->cloud->count)
        all = merge(cluster_subtree(tree, 2 * node), all);
    if (node < tree->cluster_count)
        tree->clusters[node] = all;
    return all;
}

bool disc_tree_build(arena *memory, const point_cloud *cloud, const cloud_layout *layout, disc_tree *tree,
                     kiln_error *err) {
    *tree = (disc_tree){cloud, layout_find(layout, "_area"), layout_find(layout, "_radiosity"), cloud->count / 2 + 1};
    if (tree->radiosity && tree->radiosity->floats != 3)
        return fail(err, KILN_BAD_INPUT, "the channel \"_radiosity\" must be a color");
    if (!(tree->clusters = ARENA_NEW(memory, disc_cluster, tree->cluster_count, err)))
        return false;
    cluster_subtree(tree, 1);
    return true;
}

/* The area in the denominator makes the form factor exact for a disc seen head-on, however near. */
static inline void add_disc(const disc_query *q, const disc_cluster *disc, disc_sum *sum) {
    vec3 to = v3_sub(disc->centre, q->position);
    float distance = v3_length(to), rise = v3_dot(to, q->normal);
    if (rise <= 0 || distance <= q->bias || distance > q->max_distance)
        return;
    float scattered = maxf(disc->area - v3_length(disc->facing), 0); /* shows a quarter of itself from any side */
    float seen = maxf(-v3_dot(disc->facing, to) / distance, 0) + scattered / 4;
    float share = rise / distance * seen / (PI_F * distance * distance + disc->area);
    sum->occlusion += share;
    sum->light = v3_madd(sum->light, disc->radiosity, share);
}

static void add_subtree(const disc_tree *tree, const disc_query *q, uint32_t node, disc_sum *sum) {
    if (node < tree->cluster_count) {
        const disc_cluster *cluster = &tree->clusters[node];
        vec3 to = v3_sub(cluster->centre, q->position);
        float squared_distance = v3_dot(to, to), rise = v3_dot(to, q->normal);
        if (rise < -cluster->extent || squared_distance > squared(q->max_distance + cluster->extent))
            return;
        if (maxf(cluster->area, squared(cluster->extent)) < q->max_solid_angle * squared_distance) {
            add_disc(q, cluster, sum);
            return;
        }
    }
    disc_cluster own = disc_of(tree, node);
    add_disc(q, &own, sum);
    for (uint32_t child = 2 * node; child <= MIN(2 * node + 1, tree->cloud->count); child++)
        add_subtree(tree, q, child, sum);
}

disc_sum disc_tree_sum(const disc_tree *tree, const disc_query *query) {
    disc_sum sum = {0};
    if (v3_finite(query->position))
        add_subtree(tree, query, 1, &sum);
    /* Discs do not hide one another, so layers can add up to more than the whole sky. */
    return sum.occlusion > 1 ? (disc_sum){1, v3_scale(sum.light, 1 / sum.occlusion)} : sum;
}
