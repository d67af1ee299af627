/* Walking an adaptive volume from the top, through its index and its cells alike. Every cell must be loaded. */
#pragma once

#include "artifact/probe_tree.h"
#include "base/bounds.h"
#include "base/vec3_array.h"

/* A brick, or a voxel: its link then leads to cuts, a zone or nothing. */
typedef struct tree_cube {
    const kiln_probe_cell *cell; /* NULL in the index */
    uint32_t link;
    bounds box;
} tree_cube;

static inline bounds volume_box(const kiln_probes *volume) {
    return (bounds){v3_from(volume->grid.min), v3_from(volume->grid.max)};
}

/* These two count x + 2y + 4z. Neighbours get the very same numbers for what they share. */
static inline vec3 box_corner(bounds box, uint32_t i) {
    return v3((i & 1 ? box.max : box.min).x, (i & 2 ? box.max : box.min).y, (i & 4 ? box.max : box.min).z);
}

static inline bounds box_eighth(bounds box, uint32_t i) {
    return bounds_with(bounds_around(bounds_middle(box), 0), box_corner(box, i));
}

static inline tree_cube tree_top(const kiln_probe_tree *tree) {
    vec3 origin = v3_from(tree->origin);
    return (tree_cube){NULL, link_to(KILN_LINK_BRICK, 0), {origin, v3_add(origin, v3_all(tree->side))}};
}

static inline bool is_brick(const tree_cube *cube) { return link_kind(cube->link) == KILN_LINK_BRICK; }

static inline tree_cube tree_child(const kiln_probe_tree *tree, const tree_cube *brick, uint32_t i) {
    const kiln_probe_brick *bricks = brick->cell ? brick->cell->bricks : tree->bricks;
    tree_cube child = {brick->cell, bricks[link_place(brick->link)].links[i], box_eighth(brick->box, i)};
    if (!child.cell && link_kind(child.link) == KILN_LINK_ZONE) {
        child.cell = &tree->cells[link_place(child.link) / KILN_CELL_MOST_ROOTS];
        child.link = child.cell->roots[link_place(child.link) % KILN_CELL_MOST_ROOTS];
    }
    return child;
}
