/* Surfaces, displacements and lights. */
#include "renderman/rib/reader.h"

static bool set_parameter(rib_reader *rib, rib_request *r, sl_instance *instance, const rib_parameter *p) {
    const sl_parameter *target = sl_find_parameter(instance->program, p->name);
    if (!target) {
        session_warn(&rib->run, p->values->where, "the shader %s has no parameter \"%s\"; it is ignored",
                     instance->program->name, p->name);
        return true;
    }
    if (p->values->is_text != (target->type == SL_STRING))
        return request_fail(r, "\"%s\" is a %s, but is given %s", p->name, sl_type_name(target->type),
                            p->values->is_text ? "a string" : "numbers");
    const float *values = parameter_floats(rib, r, p);
    return (values && instance_set(reader_memory(rib), instance, target, values, p->values->count, r->err)) ||
           error_locate(r->err, p->values->where);
}

static bool note_shader(rib_reader *rib, const sl_instance *instance, kiln_error *err) {
    if (!rib->world)
        return true;
    const sl_instance **added = ARENA_APPEND(&rib->world_memory, rib->scene.shaders, rib->scene.shader_count, err);
    return added && (*added = instance);
}

static const sl_instance *take_instance(rib_reader *rib, rib_request *r, const char *name, sl_kind kind) {
    const sl_program *program = session_shader(&rib->run, name, kind, r->err);
    matrix to_camera = reader_to_camera(rib);
    sl_instance *instance = program ? instance_create(reader_memory(rib), program, &to_camera, r->err) : NULL;
    for (rib_parameter p = {0}; instance && request_has_more(r);)
        if (!take_parameter(rib, r, &p) || !set_parameter(rib, r, instance, &p))
            return NULL;
    return instance && note_shader(rib, instance, r->err) ? instance : NULL;
}

static bool take_shader(rib_reader *rib, rib_request *r, sl_kind kind, const sl_instance **instance) {
    const char *name = "";
    if (!take_text(r, "the shader's name", &name))
        return false;
    *instance = NULL;
    return !name[0] || same_text(name, "null") || (*instance = take_instance(rib, r, name, kind));
}

static bool surface(rib_reader *rib, rib_request *r) {
    return take_shader(rib, r, SL_SURFACE, &reader_change(rib)->surface);
}
static bool displacement(rib_reader *rib, rib_request *r) {
    return take_shader(rib, r, SL_DISPLACEMENT, &reader_change(rib)->displacement);
}

/* Primitives made before keep the old list. */
static bool switch_light(rib_reader *rib, rib_request *r, const sl_instance *light, bool on) {
    attributes *look = reader_change(rib);
    const sl_instance **lights = ARENA_NEW(reader_memory(rib), const sl_instance *, look->light_count + 1, r->err);
    if (!lights)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < look->light_count; i++)
        if (look->lights[i] != light)
            lights[count++] = look->lights[i];
    lights[count] = light;
    look->lights = lights, look->light_count = count + on;
    return look->light_count <= RIB_MOST_LIGHTS || request_fail(r, "at most %d lights may be on", RIB_MOST_LIGHTS);
}

static bool light_source(rib_reader *rib, rib_request *r) {
    const char *name = "";
    named *entry = take_text(r, "the shader's name", &name) ? take_handle(rib, r) : NULL;
    const sl_instance *light = entry ? take_instance(rib, r, name, SL_LIGHT) : NULL;
    if (!light)
        return false;
    entry->light = (handle){light, rib->world};
    return switch_light(rib, r, light, true);
}

/* Its handle stays valid, but switches nothing. */
static bool area_light_source(rib_reader *rib, rib_request *r) {
    const char *name = "";
    named *entry = take_text(r, "the shader's name", &name) ? take_handle(rib, r) : NULL;
    if (!entry)
        return false;
    session_warn(&rib->run, r->where, "AreaLightSource is not supported, and is skipped");
    entry->light = (handle){entry};
    r->next = r->count;
    return true;
}

static bool illuminate(rib_reader *rib, rib_request *r) {
    const named *entry = take_handle(rib, r);
    const void *light = entry ? handle_target(rib, entry->light) : NULL;
    uint32_t on = 0;
    if (entry && !light)
        return request_fail(r, "no LightSource has this number or name");
    return entry && take_integer(r, "the switch", 0, 1, &on) && (light == entry || switch_light(rib, r, light, on));
}

const request_handler shader_requests[] = {
    {"Surface", surface},          {"Displacement", displacement},
    {"LightSource", light_source}, {"AreaLightSource", area_light_source},
    {"Illuminate", illuminate},    {0},
};
