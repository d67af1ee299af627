#include "renderman/shade/shading.h"

#include "renderman/shade/ray_scene.h"

const sl_native shading_natives[] = {
    {"texture", native_texture, SL_READS_FILE | SL_VARIES | SL_NEEDS_NEIGHBOURS},
    {"environment", native_environment, SL_READS_FILE | SL_VARIES | SL_NEEDS_NEIGHBOURS | SL_NEEDS_SPECULAR_RAYS},
    {"trace", native_trace, SL_VARIES | SL_NEEDS_SPECULAR_RAYS},
    {"transmission", native_transmission, SL_VARIES | SL_NEEDS_SHADOW_RAYS},
    {"visibility", native_transmission, SL_VARIES | SL_NEEDS_SHADOW_RAYS},
    {"shadow", native_shadow, SL_VARIES | SL_NEEDS_SHADOW_RAYS},
    {"occlusion", native_occlusion, SL_VARIES | SL_NEEDS_DIFFUSE_RAYS},
    {"indirectdiffuse", native_indirect_diffuse, SL_VARIES | SL_SHADES_HITS | SL_NEEDS_DIFFUSE_RAYS},
    {"bake3d", native_bake3d, SL_NEEDS_CLOUD},
    {"texture3d", native_texture3d, SL_READS_FILE | SL_VARIES | SL_WRITES_ARGUMENTS | SL_NEEDS_NEIGHBOURS},
    {0},
};

bool shading_start(shading *s, session *run, const render_scene *scene, kiln_error *err) {
    *s = (shading){run, scene, .lock = PTHREAD_MUTEX_INITIALIZER};
    return ray_scenes_build(s, err);
}

void shading_release(shading *s) {
    ray_scenes_release(s);
    for (resource *r = s->resources; r; r = r->older)
        if (r->kind == RESOURCE_CLOUD)
            kiln_cloud_close(r->object);
    arena_release(&s->memory);
}

bool worker_fail(shading_worker *worker) {
    if (!atomic_exchange(&worker->shared->failed, true))
        worker->shared->error = worker->error;
    return false;
}

bool shading_succeeded(const shading *s, kiln_error *err) {
    if (s->failed && err)
        *err = s->error;
    return !s->failed;
}

void worker_release(shading_worker *worker) {
    for (uint32_t i = 0; i < worker->cursor_count; i++)
        cloud_cursor_release(&worker->cursors[i].cursor);
    for (size_t depth = 0; depth < COUNT_OF(worker->levels); depth++)
        if (worker->levels[depth])
            arena_release(&worker->levels[depth]->machine.memory);
    subdivision_cursor_free(worker->subdivision);
    arena_release(&worker->memory);
}

static bool find_space(const sl_machine *machine, const char *name, bool to_current, matrix *found) {
    const shading_level *level = machine->user;
    const render_scene *scene = level->worker->shared->scene;
    bool is_to_camera = true;
    if (same_text(name, "camera")) {
        *found = matrix_identity();
        return true;
    }
    if (same_text(name, "world")) {
        *found = to_current ? scene->view.from_world : scene->view.to_world;
        return true;
    }
    if (same_text(name, "object")) {
        *found = matrix_from_transform(&level->primitive->to_camera);
    } else if (view_projection(&scene->view, name, found)) {
        is_to_camera = false;
    } else if (!render_scene_space(scene, name, found)) {
        return false;
    }
    if (is_to_camera != to_current)
        matrix_invert(found, found);
    return true;
}

static session *session_of(const sl_machine *machine) { return ((shading_level *)machine->user)->worker->shared->run; }
static void print_line(const sl_machine *machine, const char *text) { session_print(session_of(machine), text); }
static void give_warning(const sl_machine *machine, location where, const char *text) {
    session_warn(session_of(machine), where, "%s", text);
}

shading_level *worker_level(shading_worker *worker, uint32_t depth) {
    static const sl_host host = {find_space, print_line, give_warning};
    if (worker->levels[depth])
        return worker->levels[depth];
    shading_level *level = worker->levels[depth] = ARENA_NEW(&worker->memory, shading_level, 1, &worker->error);
    if (!level)
        return NULL;
    level->machine =
        (sl_machine){.host = &host, .user = level, .strings = &worker->shared->run->strings, .err = &worker->error};
    level->worker = worker;
    level->depth = depth;
    level->siblings = 1;
    return sl_machine_start(&level->machine) ? level : NULL;
}

static void *find_resource(const shading *s, resource_kind kind, const char *name) {
    for (const resource *r = s->resources; r; r = r->older)
        if (r->kind == kind && r->name == name)
            return r->object;
    return NULL;
}

void *shading_resource(const sl_call *call, resource_kind kind, const char *name,
                       void *(*open)(const sl_call *call, const char *name)) {
    shading *s = shading_of(call);
    void *object = find_resource(s, kind, name);
    if (object)
        return object;
    pthread_mutex_lock(&s->lock);
    if (!(object = find_resource(s, kind, name))) {
        resource *added = ARENA_NEW(&s->memory, resource, 1, call->machine->err);
        if (added && (object = open(call, name))) {
            *added = (resource){s->resources, kind, name, object};
            s->resources = added;
        }
    }
    pthread_mutex_unlock(&s->lock);
    return object;
}

const char *shading_find(const sl_call *call, const char *name) {
    shading *s = shading_of(call);
    kiln_error *err = call->machine->err;
    if (!name[0]) {
        fail(err, KILN_BAD_INPUT, "the file name given to %s() is empty", call->site->native->name);
        return NULL;
    }
    const char *path = session_find(s->run, &s->memory, SEARCH_TEXTURE, name, NULL, err);
    const char *const *allowed = s->allowed_files;
    while (allowed && *allowed && !same_text(*allowed, name))
        allowed++;
    if (path && allowed && !*allowed) {
        fail(err, KILN_BAD_INPUT, "the name \"%s\" must be written out whole in the shader or its parameters", name);
        return NULL;
    }
    return path && ledger_read(&s->run->files, path, err) ? path : NULL;
}
