/* The named entries of a scene or prefab file, as written. Paths are ready to open, and angles are in degrees.
 * References are ids or names. */
#pragma once

#include "base/transform.h"
#include "recipe/scene_file/paths.h"

typedef enum entry_kind {
    ENTRY_OBJECT,
    ENTRY_MESH,
    ENTRY_CONTENT,
    ENTRY_TEXT,
    ENTRY_LIGHT,
    ENTRY_EMITTER,
    ENTRY_MOVER,
    ENTRY_TILES,
    ENTRY_KIND_COUNT
} entry_kind;

typedef struct entry_type {
    const char *key; /* at the top of a file */
    bool keyed;      /* named by its key, as in [mesh.desk], rather than by `name` */
    const schema *layout;
} entry_type;

extern const entry_type ENTRY_TYPES[ENTRY_KIND_COUNT];

enum { MOST_CLIP_PLANES = 2, LONGEST_TEXT_BYTES = 1 << 16 };
enum scene_file_shadow { SHADOW_CAST, SHADOW_ONLY, SHADOW_NONE };

typedef float clip_plane[4];
typedef LIST_OF(clip_plane) clip_list;

typedef struct node_override {
    const toml_value *source;
    const char *material;
    uint32_t shadow;
    bool hidden, two_sided;
} node_override;

typedef struct mesh_entry {
    const toml_value *source;
    const char *file, *node;
    LIST_OF(node_override) nodes;
} mesh_entry;

typedef struct content_entry {
    const toml_value *source;
    const char *image;
} content_entry;

typedef struct object_entry {
    const toml_value *source;
    const char *name, *mesh, *parent, *material, *content;
    const char *prefab; /* as written: a path, or a placement's id */
    const toml_value *id, *set;
    dvec3 at, rotate, scale;
    text_list materials; /* keyed by node */
    clip_list clip;
    uint32_t shadow, pick;
    float alpha_cutoff;
    bool has_pick, two_sided, hidden, face_camera, dynamic;
} object_entry;

typedef struct text_entry {
    const toml_value *source;
    const char *text, *font;
    double size;
    float color[4];
    dvec3 at, rotate;
    bool lit, dynamic;
} text_entry;

/* A [[light]], or an [[emitter]], which has no range and no shadow. */
typedef struct light_entry {
    const toml_value *source;
    const char *name;
    dvec3 position;
    vec3 color;
    float intensity, radius, range;
    bool shadow;
} light_entry;

enum mover_kind { MOVER_TURN, MOVER_SLIDE };
enum mover_motion { MOTION_SWING, MOTION_LOOP, MOTION_ONCE };

typedef struct mover_entry {
    const toml_value *source;
    const char *name;
    text_list objects;
    uint32_t kind, motion;
    vec3 axis;
    dvec3 pivot;
    double travel[2], period, offset;
    clip_list clip;
} mover_entry;

enum tile_plane { PLANE_XY, PLANE_XZ, PLANE_YZ };

typedef struct tile_cell {
    const toml_value *source;
    int32_t at[2];
    const char *tile;
} tile_cell;

typedef struct tiles_entry {
    const toml_value *source;
    const char *name;
    double cell[2];
    dvec3 origin;
    uint32_t plane;
    text_list palette, rows;
    LIST_OF(tile_cell) cells;
} tiles_entry;

/* Ten of 0-9 and a-z, without i, l, o and u. */
bool is_entry_id(const char *text);
