/* What an adaptive probe volume is made of. docs/artifacts.md says how to walk it. */
#ifndef KILN_READ_PROBE_TREE_H
#define KILN_READ_PROBE_TREE_H

#include <kiln/common.h>

/* A link is 4 times a place in an array, plus its kind. In the index, a zone link leads into a cell instead: its place
 * is KILN_CELL_MOST_ROOTS times the cell's, plus a place in that cell's `roots`. */
enum kiln_link_kind { KILN_LINK_NONE, KILN_LINK_ZONE, KILN_LINK_BRICK, KILN_LINK_CUT };

enum {
    KILN_CELL_MOST_ROOTS = 1 << 14,
    KILN_CELL_MOST_PROBES = 1 << 16,
    KILN_TREE_MOST_DEPTH = 24 /* bricks above a voxel in the index, and again in a cell; and cuts in a voxel */
};

/* A cube in eight voxels, numbered x + 2y + 4z. */
typedef struct kiln_probe_brick {
    uint32_t links[8];
} kiln_probe_brick;

/* A wall through a voxel. Its normal is N = (x, y, 32767 - |x| - |y|). A point p, in sides from the voxel's middle, on
 * a surface with the normal n, is in front where N . (p + n * slack / 65535) > distance. */
typedef struct kiln_probe_cut {
    int16_t x, y, distance;
    uint16_t slack;
    uint32_t behind, in_front; /* links to cuts or zones */
} kiln_probe_cut;

/* All of a voxel, or what lies on one side of its walls: the probes at its corners, numbered x + 2y + 4z. Where a wall
 * parts two zones, each has probes of its own in the same places. */
typedef struct kiln_probe_zone {
    uint16_t probes[8];
} kiln_probe_zone;

/* Irradiance as second-order harmonics. Each colour's is mean * (1 + range / 32 * the sum of shape / 127 times the
 * terms y, z, x, 2xy, 2yz, (3zz - 1) / 2, 2xz and xx - yy of the normal). */
typedef struct kiln_packed_probe {
    uint16_t mean[3]; /* half floats */
    uint16_t tag;     /* the range in 7 bits, and above them a switchable light's place in the volume's list */
    int8_t shape[8][3];
} kiln_packed_probe;

/* What is loaded and dropped as one. It needs no other cell. */
typedef struct kiln_probe_cell {
    float min[3], max[3]; /* around all that it lights; the boxes of cells may overlap */
    uint64_t bytes;       /* of memory, while it is loaded */
    uint32_t root_count, brick_count, cut_count, zone_count, probe_count, entry_count;
    /* All are NULL while it is not loaded. */
    const kiln_packed_probe *light; /* [anchor * probe_count + probe], without switchable lights or an emitter layer */
    /* Those that reach probe i are entries[starts[i]] up to entries[starts[i + 1]]. NULL if `entry_count` is 0. */
    const kiln_packed_probe *entries;
    const uint32_t *starts;
    const uint32_t *roots; /* links */
    const kiln_probe_brick *bricks;
    const kiln_probe_cut *cuts;
    const kiln_probe_zone *zones;
    /* [plane * probe_count + probe], 255 where it is unshadowed. Each mixed light has a plane, and the sun one for
     * each anchor. */
    const uint8_t *masks;
} kiln_probe_cell;

typedef struct kiln_probe_tree {
    float origin[3], side; /* of the cube that bricks[0] divides */
    float lift;            /* a point is looked up this far along its normal */
    uint32_t brick_count, cell_count;
    const kiln_probe_brick *bricks; /* the index */
    const kiln_probe_cell *cells;
} kiln_probe_tree;

#endif
