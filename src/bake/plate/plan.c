#include "bake/plate/plan.h"

#include "base/report.h"
#include "scene/scene_file/lighting.h"

#include <stdlib.h>

static int by_id(const void *a, const void *b) {
    const kiln_plate_object *first = a, *second = b;
    return first->id != second->id ? (first->id > second->id) - (first->id < second->id)
                                   : strcmp(first->name, second->name);
}

static bool list_objects(plate_scene *scene, hasher *h, kiln_error *err) {
    const scene_file_object *previous = NULL;
    for (uint32_t i = 0; i < scene->world->part_count; i++) {
        const scene_file_object *object = scene_file_object_of(scene->scene_file, &scene->world->parts[i]);
        if (!object || object == previous)
            continue;
        previous = object;
        if (object->pick > PLATE_LARGEST_ID && scene->table->wanted.has[PLATE_ID])
            return fail_at(err, toml_where(object->table->source, "pick"),
                           "\"%s\" has the id %u, but the id layer holds at most %d; give it a smaller pick, or leave "
                           "\"id\" out of the plate's layers",
                           object->name, object->pick, PLATE_LARGEST_ID);
        kiln_plate_object *listed = ARENA_APPEND(&scene->memory, scene->objects, scene->object_count, err);
        if (!listed)
            return false;
        *listed = (kiln_plate_object){object->pick, object->name};
        HASH_VALUE(h, object->pick);
        hash_text(h, object->name);
    }
    if (scene->object_count)
        qsort(scene->objects, scene->object_count, sizeof *scene->objects, by_id);
    return true;
}

static bool list_suns(plate_scene *scene, kiln_error *err) {
    const float_list *hours = &scene->table->anchors;
    scene->suns = ARENA_NEW(&scene->memory, kiln_plate_sun, hours->count, err);
    for (uint32_t i = 0; scene->suns && i < hours->count; i++) {
        scene_file_sunlight sun = scene_file_sun_at(&scene->scene_file->settings.sun, hours->items[i]);
        scene->suns[i] = (kiln_plate_sun){{sun.direction.x, sun.direction.y, sun.direction.z},
                                          {sun.color.x, sun.color.y, sun.color.z},
                                          sun.intensity};
    }
    return scene->suns != NULL;
}

static bool has_light(const plate_scene *scene) {
    bool lit = scene->light.sky_map_count || scene->world->lamp_count || scene->scene_file->settings.sun.source;
    for (const k_material *m = scene->world->materials; m && m < scene->world->materials + scene->world->material_count;
         m++)
        lit |= v3_largest(m->emission) > 0 || m->flags & K_UNLIT || m->textures[K_SLOT_CONTENT].texture != K_NONE;
    return lit;
}

static k_job job_of(const plates_table *table, const scene_file_trace *trace) {
    return (k_job){
        .kind = K_SOURCE_PIXEL,
        .flags = (table->wanted.has[PLATE_SUN] || table->denoise ? K_JOB_SUN_LAYERS : 0) |
                 (trace->transmissive_shadows ? 0 : K_JOB_OPAQUE_SHADOWS),
        .seed = table->sampling.seed,
        .clamp_indirect = toml_find(table->source, "clamp_indirect") ? table->clamp_indirect : trace->clamp_indirect,
        .filter_glossy = toml_find(table->source, "filter_glossy") ? table->filter_glossy : trace->filter_glossy};
}

bool plate_scene_load(plate_scene *scene, const recipe *r, const kiln_callbacks *callbacks, kiln_error *err) {
    const plates_table *table = &r->plates;
    *scene = (plate_scene){.table = table, .shares_bounces = r->share_bounces};
    scene->scene_file =
        scene_file_load(&scene->memory, table->scene, toml_where(table->source, "scene"), r->assets, callbacks, err);
    if (!scene->scene_file)
        return false;
    const scene_file_camera *camera = &scene->scene_file->settings.camera;
    if (camera->projection == PROJECTION_ORTHOGRAPHIC)
        return fail_at(err, toml_where(camera->source, "projection"), "a plate needs a perspective camera");
    scene->job = job_of(table, &scene->scene_file->settings.trace);
    hasher h = hasher_start();
    if (!(scene->world = scene_file_world(scene->scene_file, callbacks, err)) || !list_objects(scene, &h, err) ||
        !scene_file_lighting(scene->scene_file, table->anchors.items, table->anchors.count, &scene->memory,
                             &scene->light, err) ||
        !list_suns(scene, err))
        return false;
    if (!has_light(scene))
        report(callbacks, KILN_MESSAGE_WARNING,
               "%s has no [sun], [sky], light or glowing surface, so its plates are black; the recipe's light does not "
               "reach them",
               table->scene);
    scene->objects_hash = hasher_finish(&h);
    return true;
}

void plate_scene_free(plate_scene *scene) {
    world_free(scene->world);
    arena_release(&scene->memory);
}

static void store_scaled(float out[3], dvec3 v, double factor) {
    out[0] = (float)(v.x * factor) + 0.0f; /* -0 would show in the manifest */
    out[1] = (float)(v.y * factor) + 0.0f;
    out[2] = (float)(v.z * factor) + 0.0f;
}

/* The view's frame sits in the middle of a wider plate, whose texels span 1 / scale of its pixels. */
static bool widen_camera(const scene_file_camera *view, const plates_table *table, kiln_plate_camera *camera,
                         kiln_error *err) {
    camera_axes axes;
    if (!camera_find_axes(view, &axes, err))
        return false;
    double half_height = camera_half_height(view), half_width = half_height * table->size[0] / table->size[1];
    if (!(half_height > 1e-7 && half_height < 1e4))
        return fail_at(err, toml_where(view->source, view->focal > 0 ? "focal" : "fov"),
                       "the field of view is too %s to trace", half_height < 1 ? "narrow" : "wide");
    double wider = table->width / (table->size[0] * table->scale),
           taller = table->height / (table->size[1] * table->scale);
    *camera = (kiln_plate_camera){.origin = {view->at.x, view->at.y, view->at.z},
                                  .shift = {(float)(view->shift[0] / wider), (float)(view->shift[1] / taller)},
                                  .near_plane = view->near,
                                  .far_plane = view->far};
    store_scaled(camera->forward, axes.forward, 1);
    store_scaled(camera->right, axes.right, half_width * wider);
    store_scaled(camera->up, axes.up, half_height * taller);
    return true;
}

static bool plan_rounds(const plate_sampling *s, arena *memory, plate_plan *plan, kiln_error *err) {
    for (uint32_t samples = MAX(s->min_samples / 2, 1);;) {
        uint32_t *round = ARENA_APPEND(memory, plan->round_samples, plan->round_count, err);
        if (!round || (*round = samples) == s->max_samples)
            return round != NULL;
        double grown = fmax(ceilf(s->growth * (float)samples), MAX(samples + 1, s->min_samples));
        samples = (uint32_t)fmin(grown, s->max_samples);
    }
}

bool plate_plan_view(const plate_scene *scene, uint32_t view, arena *memory, plate_plan *plan, kiln_error *err) {
    const plates_table *table = scene->table;
    const scene_file_camera *own = &scene->scene_file->settings.camera;
    const scene_file_camera camera = table->view.count ? camera_with_view(own, &table->view.items[view]) : *own;
    *plan = (plate_plan){scene, plate_view_name(table, view), .width = table->width, .height = table->height};
    if (!widen_camera(&camera, table, &plan->camera, err) || !plan_rounds(&table->sampling, memory, plan, err))
        return false;
    plan->blocks_across = (plan->width + BLOCK_SIDE - 1) / BLOCK_SIDE;
    plan->block_count = plan->blocks_across * ((plan->height + BLOCK_SIDE - 1) / BLOCK_SIDE);
    plan->first_light_plane = (table->denoise ? PLANE_GUIDE_NORMAL : PLANE_ID) + 1;
    plan->planes_per_anchor = table->wanted.has[PLATE_TRANSFER] ? 3 : scene->job.flags & K_JOB_SUN_LAYERS ? 2 : 1;
    plan->plane_count = plan->first_light_plane + plan->planes_per_anchor * table->anchors.count;
    return true;
}

void plate_hash_inputs(const plate_plan *plan, bake_job *job) {
    const plate_scene *scene = plan->scene;
    const plates_table *table = scene->table;
    job_uses_world(job, scene->world);
    job_uses_lighting(job, &scene->light, table->anchors);
    HASH_VALUE(job_input(job, INPUT_GEOMETRY), scene->objects_hash);
    hash_array(job_input(job, INPUT_SUN), scene->suns, table->anchors.count, sizeof *scene->suns);
    const uint32_t tracing[] = {table->denoise,
                                scene->shares_bounces,
                                table->key != NULL,
                                (scene->job.flags & K_JOB_OPAQUE_SHADOWS) != 0,
                                float_bits(scene->job.clamp_indirect),
                                float_bits(scene->job.filter_glossy)};
    JOB_SETTING(job, tracing);
    JOB_SETTING(job, table->size);
    JOB_SETTING(job, table->overscan);
    JOB_SETTING(job, table->scale);
    JOB_SETTING(job, table->wanted.has);
    JOB_SETTING(job, table->sampling);
    hasher *settings = job_input(job, INPUT_SETTINGS);
    hash_text(settings, table->key);
    hash_text(settings, plan->name);
    hash_bytes(settings, &plan->camera, offsetof(kiln_plate_camera, far_plane) + sizeof(float)); /* not its padding */
}

k_source plate_source(const plate_plan *plan, uint32_t column, uint32_t row) {
    const kiln_plate_camera *c = &plan->camera;
    dvec3 ray = plate_ray(c, plan->width, plan->height, column + 0.5, row + 0.5);
    return (k_source){.origin = world_relative(plan->scene->world, (dvec3){c->origin[0], c->origin[1], c->origin[2]}),
                      .id = row * plan->width + column,
                      .axis = dvec3_relative(ray, (dvec3){0}),
                      .du = v3_scale(v3(c->right[0], c->right[1], c->right[2]), 2.0f / (float)plan->width),
                      .dv = v3_scale(v3(c->up[0], c->up[1], c->up[2]), -2.0f / (float)plan->height)};
}
