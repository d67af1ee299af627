/* Shading batches of points on a scene, from several threads. */
#pragma once

#include "renderman/cloud/cloud.h"
#include "renderman/scene/render_scene.h"
#include "renderman/sl/native.h"

#include <stdatomic.h>

/* The functions of the shading language that need a renderer. */
extern const sl_native shading_natives[];

typedef enum resource_kind {
    RESOURCE_TEXTURE,
    RESOURCE_CLOUD,
    RESOURCE_DISCS,
    RESOURCE_SINK,
    RESOURCE_EXPECTED_SINK
} resource_kind;

/* A file that shaders use, opened by the first that does. */
typedef struct resource {
    struct resource *older;
    resource_kind kind;
    const char *name; /* the string table's copy */
    void *object;
} resource;

/* What the threads of one frame share. */
typedef struct shading {
    session *run;
    const render_scene *scene;
    struct ray_scenes *rays;
    const char *const *allowed_files; /* when set, the only names that shaders may read; it ends with NULL */

    pthread_mutex_t lock; /* over the rest */
    arena memory;
    _Atomic(resource *) resources;
    atomic_bool failed;
    kiln_error error; /* the first */
} shading;

typedef struct open_cursor {
    const kiln_cloud *cloud;
    cloud_cursor cursor;
} open_cursor;

/* One thread's state. */
typedef struct shading_worker {
    shading *shared;
    arena memory;
    kiln_error error;
    uint64_t deep_rays; /* cast by the hits of the outermost batch's rays */
    subdivision_cursor *subdivision;
    uint32_t cursor_count;
    open_cursor *cursors;
    struct shading_level *levels[DEEPEST_RAYS + 1];
} shading_worker;

/* Neighbouring points of a batch that lie on one patch. */
typedef struct patch_run {
    uint32_t patch, first, count;
} patch_run;

/* The batch at one depth of rays; depth 0 is what the camera or the texels ask for. */
typedef struct shading_level {
    sl_machine machine;
    shading_worker *worker;
    uint32_t depth, diffuse_depth;
    uint32_t siblings; /* how many rays shared the sample that led here; deeper calls use that many times fewer */

    /* The caller sets these, the machine's count, layout and seed, and the globals step_u, step_v, du and dv in the
     * patch's own parameters. */
    const primitive *primitive;
    uint32_t run_count;
    patch_run runs[SL_MOST_POINTS];
    float u[SL_MOST_POINTS], v[SL_MOST_POINTS];
    enum { SEEN_BY_CAMERA, SEEN_ALONG_I, SEEN_AS_TEXELS } seen; /* with the second, the caller sets I */
    /* For bake3d(), which does nothing unless `bakes`. A grid's last row and column may be its neighbour's first. */
    bool bakes, shares_last_column, shares_last_row;
    uint64_t order;

    struct ray_batch *rays;
    struct lookup_batch *lookups;
} shading_level;

static inline shading_level *level_of(const sl_call *call) { return call->machine->user; }
static inline shading *shading_of(const sl_call *call) { return level_of(call)->worker->shared; }

/* Builds the scenes for the rays that the scene's shaders may cast. Release it even after a failure. */
bool shading_start(shading *s, session *run, const render_scene *scene, kiln_error *err);
/* Enters the files that the scene's shaders name as the run's inputs. Finds the clouds that they would bake into, and
 * refuses those that may not be written. */
bool shading_expect_files(shading *s, kiln_error *err);
/* Refuses a shader that reads a missing file at every point. `s` need not be started. */
bool shading_require_files(shading *s, const sl_instance *shader, kiln_error *err);
/* Writes the clouds that were baked or expected; the workers must have been released. */
bool shading_write_clouds(shading *s, kiln_error *err);
void shading_release(shading *s);

/* Keeps the worker's error if it is the first, and tells the other threads to stop. Returns false. */
bool worker_fail(shading_worker *worker);
/* Once the threads have finished: hands on that error. */
bool shading_succeeded(const shading *s, kiln_error *err);
/* A worker starts zeroed but for `shared`. */
void worker_release(shading_worker *worker);
/* The functions from here on leave their errors in the worker. NULL on failure. */
shading_level *worker_level(shading_worker *worker, uint32_t depth);

/* Calls `open` under the lock, unless that file is open already. */
void *shading_resource(const sl_call *call, resource_kind kind, const char *name,
                       void *(*open)(const sl_call *call, const char *name));
/* The path of a file that a shader reads; call it from `open`. */
const char *shading_find(const sl_call *call, const char *name);

/* Makes the level a grid of columns x rows points on one patch, at the given parameters. */
void level_set_grid(shading_level *level, const primitive *of, uint32_t patch, const float *us, uint32_t columns,
                    const float *vs, uint32_t rows);
/* Fills P and nothing more, after any displacement. */
bool level_locate(shading_level *level);
/* Fills every global, and runs the displacement shader. */
bool level_place(shading_level *level);
/* As sl_load(), with the primitive's variables for the parameters of their names. */
const sl_frame *level_load_shader(shading_level *level, const sl_instance *shader);
/* Runs the surface shader on a placed batch. */
bool level_shade(shading_level *level);

/* A place on a primitive, with the steps to its neighbours along the shader's u and v. */
typedef struct surface_point {
    uint32_t primitive, patch;
    vec2 uv, along_u, along_v;
    vec3 incident;
} surface_point;

/* Starts a batch from the first points that lie on one primitive, with neighbours if its shaders need them. Returns
 * how many it took. */
uint32_t level_set_points(shading_level *level, const surface_point *points, uint32_t count);

/* The natives, by subject. */
bool native_texture(const sl_call *call);
bool native_environment_map(const sl_call *call, const char *name);
bool native_environment(const sl_call *call);
bool native_trace(const sl_call *call);
bool native_transmission(const sl_call *call);
bool native_shadow(const sl_call *call);
bool native_occlusion(const sl_call *call);
bool native_indirect_diffuse(const sl_call *call);
bool native_point_based(const sl_call *call, bool wants_light);
bool native_bake3d(const sl_call *call);
bool native_texture3d(const sl_call *call);

/* Whether environment() takes that name for rays, and not for a file. */
bool environment_is_traced(const char *name);

/* For shading_expect_files(): notes the cloud of a bake3d() in a dry run, and checks all that were noted. */
void expect_cloud(const sl_call *call);
bool check_expected_clouds(shading *s, kiln_error *err);
