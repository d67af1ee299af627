/* A shader that no visible point runs still names files. Dry runs find those names before anything is shaded. */
#include "renderman/cloud/cloud.h"
#include "renderman/shade/shading.h"
#include "renderman/sl/dry_run.h"

typedef void file_hook(const sl_call *call);

static bool bakes(const sl_instance *shader) { return shader && shader->program->needs & SL_NEEDS_CLOUD; }

static bool names_files(const sl_program *program) {
    bool found = program->needs & (SL_NEEDS_CLOUD | SL_READS_FILE);
    for (uint32_t i = 0; !found && i < program->parameter_count; i++)
        found = program->parameters[i].type == SL_STRING;
    return found;
}

static const char *known_text(const sl_machine *m, const sl_register *r) {
    float number = r->varying ? 0 : r->lanes[0];
    return m->strings->texts[number >= 0 && number < (float)m->strings->count ? (uint32_t)number : 0];
}

/* Empty when it is not known, or is no file's. */
static const char *file_read_by(const sl_call *call) {
    const char *name = known_text(call->machine, sl_part(call, sl_argument(call, 0), 0));
    bool is_traced = call->site->native->run == native_environment && environment_is_traced(name);
    return call->site->native->needs & SL_READS_FILE && !is_traced ? name : "";
}

static bool is_cloud(const session *run, const char *path) {
    return output_check(path, run->out, &CLOUD_FILE, NULL) || output_check(path, run->out, &BRICKMAP_FILE, NULL);
}

/* One shader often serves both passes, and names in the first the clouds that it reads in the second. So a cloud is an
 * input only if it `may_be_read`. */
static void note_input(shading_level *level, const char *name, bool may_be_read) {
    shading_worker *worker = level->worker;
    session *run = worker->shared->run;
    arena scratch = {0};
    const char *path = NULL;
    if (name[0] && session_look_for(run, &scratch, SEARCH_TEXTURE, name, &path, NULL) && path &&
        !ledger_knows(&run->files, path) && (may_be_read || !is_cloud(run, path)) &&
        !ledger_read(&run->files, path, &worker->error)) {
        error_locate(&worker->error, level->primitive->where);
        worker_fail(worker);
    }
    arena_release(&scratch);
}

static void note_nothing(const sl_call *call) { (void)call; }

static void note_bake(const sl_call *call) {
    if (call->site->native->needs & SL_NEEDS_CLOUD)
        expect_cloud(call);
}

static void note_bake_or_read(const sl_call *call) {
    note_bake(call);
    note_input(level_of(call), file_read_by(call), true);
}

/* A fault in the shader is left for a real run to report. */
static const sl_frame *dry_run(shading_level *level, const primitive *on, const sl_instance *shader, file_hook *hook) {
    static const float ends[] = {0, 1};
    static const shape nothing = {0};
    static const primitive stand_in = {&nothing, .to_camera = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};
    if (!shader || !names_files(shader->program))
        return NULL;
    sl_machine *m = &level->machine;
    level_set_grid(level, on ? on : &stand_in, 0, ends, 2, ends, 2);
    for (int global = 0; global < G_DEPTH; global++)
        sl_spread(m, m->globals[global]);
    sl_begin_batch(m);
    const sl_frame *frame = level_load_shader(level, shader);
    if (frame)
        sl_dry_run(m, shader, frame, hook);
    return frame;
}

static void note_files(shading_level *level, const primitive *on, const sl_instance *shader, file_hook *hook) {
    const sl_frame *frame = dry_run(level, on, shader, hook);
    for (uint32_t i = 0; frame && i < shader->program->parameter_count; i++) {
        const sl_parameter *p = &shader->program->parameters[i];
        for (uint32_t k = 0; p->type == SL_STRING && k < sl_float_count(p->type, p->length); k++)
            note_input(level, known_text(&level->machine, frame->slots[p->first + k]), false);
    }
}

static bool has_string_primvar(const shape *s) {
    for (uint32_t i = 0; i < s->primvar_count; i++)
        if (s->primvars[i].type == SL_STRING)
            return true;
    return false;
}

static void dry_run_scene(shading_level *level, const render_scene *scene) {
    bool any_bakes = false;
    for (const primitive *p = scene->primitives; p < scene->primitives + scene->primitive_count; p++) {
        const attributes *look = p->look, *last = p > scene->primitives ? p[-1].look : NULL;
        if (look == last && !has_string_primvar(p->geometry) && !has_string_primvar(p[-1].geometry))
            continue;
        any_bakes |= bakes(look->surface) || bakes(look->displacement);
        note_files(level, p, look->surface, note_bake_or_read);
        note_files(level, p, look->displacement, note_bake_or_read);
        for (uint32_t i = 0; i < look->light_count && !(last && last->lights == look->lights); i++)
            note_files(level, NULL, look->lights[i], note_bake_or_read);
    }
    for (uint32_t i = 0; i < scene->shader_count; i++)
        note_files(level, NULL, scene->shaders[i],
                   !any_bakes || scene->shaders[i]->program->kind == SL_LIGHT ? note_bake : note_nothing);
}

static void print_nothing(const sl_machine *machine, const char *text) { (void)machine, (void)text; }
static void warn_of_nothing(const sl_machine *machine, location where, const char *text) {
    (void)machine, (void)where, (void)text;
}

/* NULL on failure. */
static shading_level *silent_level(shading_worker *worker, sl_host *silent) {
    shading_level *level = worker_level(worker, 0);
    if (!level) {
        worker_fail(worker);
        return NULL;
    }
    *silent = (sl_host){level->machine.host->space, print_nothing, warn_of_nothing};
    level->machine.host = silent;
    return level;
}

bool shading_expect_files(shading *s, kiln_error *err) {
    shading_worker worker = {s};
    sl_host silent;
    shading_level *level = silent_level(&worker, &silent);
    if (level)
        dry_run_scene(level, s->scene);
    worker_release(&worker);
    return shading_succeeded(s, err) && check_expected_clouds(s, err);
}

static void require_file_if_certain(const sl_call *call) {
    const char *name = file_read_by(call);
    if (name[0] && !call->mask->varying && !shading_find(call, name))
        worker_fail(level_of(call)->worker);
}

bool shading_require_files(shading *s, const sl_instance *shader, kiln_error *err) {
    shading_worker worker = {s};
    sl_host silent;
    shading_level *level = silent_level(&worker, &silent);
    if (level)
        dry_run(level, NULL, shader, require_file_if_certain);
    worker_release(&worker);
    return shading_succeeded(s, err);
}
