/* A shader that no visible point runs still names a cloud. Dry runs find those names before the frame is shaded. */
#include "renderman/shade/shading.h"
#include "renderman/sl/dry_run.h"

static bool bakes(const sl_instance *shader) { return shader && shader->program->needs & SL_NEEDS_CLOUD; }

/* A fault in the shader is left for a real run to report. */
static void dry_run(shading_level *level, const primitive *on, const sl_instance *shader) {
    static const float ends[] = {0, 1};
    if (!bakes(shader))
        return;
    sl_machine *m = &level->machine;
    level_set_grid(level, on, 0, ends, 2, ends, 2);
    for (int global = 0; global < G_DEPTH; global++)
        sl_spread(m, m->globals[global]);
    sl_begin_batch(m);
    const sl_frame *frame = level_load_shader(level, shader);
    if (frame)
        sl_dry_run(m, shader, frame, expect_cloud);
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
        const attributes *look = p->look;
        if (p > scene->primitives && look == p[-1].look && !has_string_primvar(p->geometry) &&
            !has_string_primvar(p[-1].geometry))
            continue;
        any_bakes |= bakes(look->surface) || bakes(look->displacement);
        dry_run(level, p, look->surface);
        dry_run(level, p, look->displacement);
    }
    const shape nothing = {0};
    const primitive stand_in = {&nothing, .to_camera = transform_identity()};
    for (uint32_t i = 0; i < scene->baker_count; i++)
        if (!any_bakes || scene->bakers[i]->program->kind == SL_LIGHT)
            dry_run(level, &stand_in, scene->bakers[i]);
}

static void print_nothing(const sl_machine *machine, const char *text) { (void)machine, (void)text; }
static void warn_of_nothing(const sl_machine *machine, location where, const char *text) {
    (void)machine, (void)where, (void)text;
}

bool shading_expect_clouds(shading *s, kiln_error *err) {
    shading_worker worker = {s};
    shading_level *level = worker_level(&worker, 0);
    if (level) {
        const sl_host silent = {level->machine.host->space, print_nothing, warn_of_nothing};
        level->machine.host = &silent;
        dry_run_scene(level, s->scene);
    } else {
        worker_fail(&worker);
    }
    worker_release(&worker);
    return shading_succeeded(s, err) && check_expected_clouds(s, err);
}
