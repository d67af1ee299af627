/* What a scene's [mesh] entry holds, once its glTF file is read. */
#pragma once

#include "scene/stage/builder.h"

typedef struct mesh_piece {
    world_part part;                /* placed in the mesh's own frame, and with normals */
    const model_material *material; /* the file's, or NULL */
    const node_override *override;  /* or NULL */
} mesh_piece;

typedef struct stage_mesh {
    cast_file *from;
    uint32_t piece_count;
    mesh_piece *pieces; /* those of hidden nodes are left out */
} stage_mesh;

/* Made once per entry. NULL on failure. */
const stage_mesh *stage_mesh_load(stage_builder *b, const mesh_entry *table);
/* Refuses a key of `by_node`, a table that may be NULL, that names no node of the file. */
bool stage_mesh_check_nodes(const stage_builder *b, const stage_mesh *loaded, const toml_value *by_node);
