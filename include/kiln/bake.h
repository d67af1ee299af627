/* Making artifacts from a scene folder. Link with libkiln. */
#ifndef KILN_BAKE_H
#define KILN_BAKE_H

#include <kiln/common.h>

/* One artifact that a bake dealt with. The strings last until the callback returns. */
typedef struct kiln_bake_result {
    const char *kind; /* "probes", "reflection", "prop", "detail", "plate", "lightmap" or "texture" */
    const char *name, *folder;
    bool unchanged; /* it was already there, and whole */
    double seconds;
} kiln_bake_result;

/* Zero is the default of every field but `scene`. */
typedef struct kiln_bake_desc {
    const char *scene;    /* the folder that holds bake.toml */
    const char *assets;   /* the folder of the files that it names, if that is another */
    const char *out;      /* any folder; by default <root>/tmp/bakes/<name> */
    const char *root;     /* by default the working directory's git root, or else the working directory */
    const char *name;     /* by default the scene folder's name */
    const float *anchors; /* hours that replace the recipe's */
    uint32_t anchor_count;
    uint32_t samples;   /* replaces the recipe's */
    bool force;         /* replace what has changed and remove what is left over; with neither, bake it all again */
    bool detail;        /* bake the [detail] atlas, and nothing else */
    const char *device; /* "auto", "cpu", "gpu", or a number from kiln_list_devices() */
    uint32_t threads;   /* by default, one per processor that the process may use */
    uint32_t shard, shard_count; /* do only this share of the work, for a later plain bake to assemble */
    kiln_callbacks callbacks;
    void (*on_result)(void *user, const kiln_bake_result *result); /* `user` is the callbacks' */
    const char *only; /* bake this one artifact: a volume's name, or a folder such as "lightmap" or "props/tree" */
} kiln_bake_desc;

/* What a bake spent. */
typedef struct kiln_bake_summary {
    char device[128]; /* empty when nothing was traced */
    double seconds, gpu_work_ms, gpu_longest_dispatch_ms;
} kiln_bake_summary;

/* Bakes all that the recipe asks for. Borrows `desc` until it returns; `summary` may be NULL. Threads may bake at
 * once, and take turns in one folder. On one device, equal inputs give equal bytes. A failure leaves every existing
 * artifact whole. */
KILN_API bool kiln_bake(const kiln_bake_desc *desc, kiln_bake_summary *summary, kiln_error *err);

typedef struct kiln_scene_facts {
    uint64_t triangles;
    double min[3], max[3]; /* metres */
    uint32_t parts, materials, textures, lights;
} kiln_scene_facts;

/* Loads and checks all that kiln_bake() would, and writes nothing. */
KILN_API bool kiln_check(const kiln_bake_desc *desc, kiln_scene_facts *facts, kiln_error *err);

typedef struct kiln_device_info {
    char name[128], platform[128];
    bool is_gpu, is_default; /* the default is what "auto" takes */
    uint64_t memory_bytes;
} kiln_device_info;

/* Fills up to `capacity` entries and returns how many. Entry 0 is the CPU; the others are OpenCL devices. */
KILN_API uint32_t kiln_list_devices(kiln_device_info *devices, uint32_t capacity);

#endif
