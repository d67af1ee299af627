/* Adaptive probe volumes: the meaning of links and cuts, and their files. */
#pragma once

#include "artifact/probes.h"

#define PROBE_TREE_FORMAT "probe_tree_sh9_le_v1"
#define TREE_INDEX_FILE "tree.bin"
#define TREE_CELL_FILE "cell-%04u.bin"
#define TREE_INDEX_MAGIC "KILNPTI1"
#define TREE_CELL_MAGIC "KILNPTC1"

enum { PROBE_TREE_SCHEMA = 4, TREE_MAGIC_BYTES = 8, MOST_TREE_CELLS = 1 << 16, CUT_UNIT = 32767 };
_Static_assert(sizeof(kiln_packed_probe) == 32 && sizeof(kiln_probe_cut) == 16 && sizeof(kiln_probe_zone) == 16, "");

static inline uint32_t link_to(uint32_t kind, uint32_t place) { return place << 2 | kind; }
static inline uint32_t link_kind(uint32_t link) { return link & 3; }
static inline uint32_t link_place(uint32_t link) { return link >> 2; }

static inline vec3 cut_normal(const kiln_probe_cut *cut) {
    return v3(cut->x, cut->y, CUT_UNIT - fabsf((float)cut->x) - fabsf((float)cut->y));
}

static inline float cut_slack(const kiln_probe_cut *cut) { return (float)cut->slack * (1.0f / UINT16_MAX); }

/* `point` is in sides from the voxel's middle. Returns the link that ends the cuts. */
static inline uint32_t follow_cuts(const kiln_probe_cut *cuts, uint32_t link, vec3 point, vec3 normal) {
    while (link_kind(link) == KILN_LINK_CUT) {
        const kiln_probe_cut *cut = &cuts[link_place(link)];
        bool in_front = v3_dot(cut_normal(cut), v3_madd(point, normal, cut_slack(cut))) > (float)cut->distance;
        link = in_front ? cut->in_front : cut->behind;
    }
    return link;
}

/* The trilinear weights of a voxel's corners, for the same point. */
static inline void corner_weights(vec3 point, float weights[8]) {
    for (int i = 0; i < 8; i++)
        weights[i] = (0.5f + (i & 1 ? point.x : -point.x)) * (0.5f + (i & 2 ? point.y : -point.y)) *
                     (0.5f + (i & 4 ? point.z : -point.z));
}

/* A cell's arrays, in the order of its file. */
enum { CELL_LIGHT, CELL_ENTRIES, CELL_BRICKS, CELL_CUTS, CELL_ZONES, CELL_ROOTS, CELL_STARTS, CELL_MASKS, CELL_ARRAYS };

typedef struct cell_arrays {
    byte_span of[CELL_ARRAYS];
    uint64_t bytes;
} cell_arrays;

/* The sizes follow from the counts alone, so they are known of a cell that is not loaded. */
cell_arrays cell_arrays_of(const kiln_probes *volume, const kiln_probe_cell *cell);

typedef struct stored_cell {
    kiln_probe_cell *cell;
    file_entry file;
    arena memory;
} stored_cell;

/* Fills what the volume's anchors and settings leave, and loads no cell. NULL on failure. */
stored_cell *probe_tree_read_index(manifest *m, arena *memory, kiln_probes *volume);
bool probe_cell_load(manifest *m, const kiln_probes *volume, stored_cell *stored);
void probe_cell_drop(stored_cell *stored);

/* Writes a volume whose cells are all loaded. The target's kind is &probes_kind. */
bool probe_tree_write(const store_target *target, const kiln_probes *volume, kiln_error *err);
