/* What all geometry shares: its points and variables, and its place on the scene or in an object. */
#include "renderman/rib/reader.h"

static const char *const class_names[] = {"constant", "uniform", "varying", "vertex", "facevarying"};

shape *new_shape(rib_reader *rib, rib_request *r) { return ARENA_NEW(reader_memory(rib), shape, 1, r->err); }

void free_surfaces(surface_list *list) {
    for (uint32_t i = 0; i < list->count; i++)
        subdivision_free(list->surfaces[i]);
    *list = (surface_list){0};
}

static bool is_points(const rib_parameter *p) { return same_text(p->name, "P") || same_text(p->name, "Pw"); }
static uint32_t point_width(const rib_parameter *p) { return p->name[1] ? 4 : 3; }

static bool look_for_points(rib_reader *rib, const rib_request *r, rib_parameter *p) {
    for (rib_request rest = *r; request_has_more(&rest);) {
        if (!take_parameter(rib, &rest, p))
            return false;
        if (is_points(p))
            return (!p->values->is_text && p->values->count % point_width(p) == 0) ||
                   request_fail(&rest, "\"%s\" takes %u numbers for each point, but has %u", p->name, point_width(p),
                                p->values->count);
    }
    return fail_at(r->err, r->where, "%s: the points, \"P\", are missing", r->name);
}

bool count_points(rib_reader *rib, rib_request *r, uint32_t *count) {
    rib_parameter p = {0};
    if (!look_for_points(rib, r, &p))
        return false;
    *count = p.values->count / point_width(&p);
    return true;
}

bool find_points(rib_reader *rib, rib_request *r, shape *s, uint32_t vertex_count) {
    rib_parameter p = {0};
    if (!look_for_points(rib, r, &p))
        return false;
    if (p.values->count / point_width(&p) != vertex_count)
        return fail_at(r->err, p.values->where, "%s: expected %u points, found %u", r->name, vertex_count,
                       p.values->count / point_width(&p));
    s->is_rational = point_width(&p) == 4;
    return (s->points = arena_copy(reader_memory(rib), p.values->numbers, p.values->count * sizeof(float), r->err));
}

/* A name that is not declared may still be a parameter of the primitive's shaders. */
static declaration declared_by_shaders(const attributes *look, const char *name) {
    const sl_instance *const shaders[] = {look->surface, look->displacement};
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        const sl_parameter *p = shaders[i] ? sl_find_parameter(shaders[i]->program, name) : NULL;
        if (p)
            return (declaration){false, CLASS_UNIFORM, p->type, sl_float_count(p->type, p->length)};
    }
    return (declaration){0};
}

static bool has_standard_size(const primvar *p) {
    static const uint32_t widths[] = {1, 1, 2, 3, 3, 3, 3};
    int index = word_index("s t st N Np Cs Os", p->name);
    return index < 0 || (p->width == widths[index] && p->type != SL_STRING);
}

static bool add_primvar(rib_reader *rib, rib_request *r, shape *s, const rib_parameter *p) {
    declaration d = p->declared.type != SL_VOID ? p->declared : declared_by_shaders(&rib->state.look, p->name);
    if (d.type == SL_VOID) {
        session_warn(&rib->run, p->values->where,
                     "\"%s\" is not declared, and is ignored; write it like \"varying float %s\"", p->name, p->name);
        return true;
    }
    for (primvar_class other = 0; !d.has_class && other < CLASS_COUNT; other++) /* the count tells the class */
        if ((uint64_t)s->element_counts[d.storage] * d.floats != p->values->count &&
            (uint64_t)s->element_counts[other] * d.floats == p->values->count)
            d.storage = other;
    primvar made = {p->name, d.storage, d.type, d.floats};
    if (p->values->is_text != (d.type == SL_STRING) || (d.type == SL_STRING && d.storage > CLASS_UNIFORM) ||
        !has_standard_size(&made))
        return request_fail(r, "\"%s\" cannot be a %s %s with these values", p->name, class_names[d.storage],
                            sl_type_name(d.type));
    if ((uint64_t)s->element_counts[d.storage] * d.floats != p->values->count)
        return request_fail(r, "\"%s\" is %s, so it takes %u x %u values here, not %u", p->name, class_names[d.storage],
                            s->element_counts[d.storage], d.floats, p->values->count);
    const float *values = parameter_floats(rib, r, p);
    made.values = values ? arena_copy(reader_memory(rib), values, p->values->count * sizeof *values, r->err) : NULL;
    primvar *added = made.values ? ARENA_APPEND(reader_memory(rib), s->primvars, s->primvar_count, r->err) : NULL;
    if (added)
        *added = made;
    return added;
}

/* A lasting copy of the attributes. NULL on failure. */
static const attributes *current_look(rib_reader *rib, kiln_error *err) {
    if (rib->state.kept)
        return rib->state.kept;
    attributes *copy = arena_copy(reader_memory(rib), &rib->state.look, sizeof *copy, err);
    if (copy && !copy->surface) {
        const sl_program *program = session_standard_shader(&rib->run, "defaultsurface", err);
        matrix to_camera = reader_to_camera(rib);
        if (!program || !(copy->surface = instance_create(reader_memory(rib), program, &to_camera, err)))
            return NULL;
    }
    return rib->state.kept = copy;
}

/* `placed` is relative to the current transform, and takes the current attributes if it has none. */
static bool place(rib_reader *rib, const rib_request *r, primitive placed) {
    matrix outer = rib->object ? rib->transform : reader_to_camera(rib);
    transform to_parent = matrix_to_transform(&outer);
    placed.to_camera = transform_multiply(&to_parent, &placed.to_camera);
    if (!placed.look && !(placed.look = current_look(rib, r->err)))
        return false;
    placed.look = placed.look == &rib->look_before_object ? NULL : placed.look;
    if (++rib->placed_count > RIB_MOST_PRIMITIVES)
        return request_fail(r, "a frame has at most %d primitives", RIB_MOST_PRIMITIVES);
    primitive *added =
        rib->object ? ARENA_APPEND(reader_memory(rib), rib->object->primitives, rib->object->count, r->err)
                    : ARENA_APPEND(&rib->world_memory, rib->scene.primitives, rib->scene.primitive_count, r->err);
    if (added)
        *added = placed;
    return added;
}

bool add_shape(rib_reader *rib, rib_request *r, shape *s) {
    for (rib_parameter p = {0}; request_has_more(r);)
        if (!take_parameter(rib, r, &p) || (!is_points(&p) && !add_primvar(rib, r, s, &p)))
            return false;
    return place(rib, r, (primitive){s, NULL, transform_identity(), r->where});
}

bool request_object_instance(rib_reader *rib, rib_request *r) {
    const named *entry = take_handle(rib, r);
    const rib_object *object = entry ? handle_target(rib, entry->object) : NULL;
    if (entry && (!object || object == rib->object))
        return request_fail(r, object ? "an object cannot hold itself" : "no ObjectBegin has this number or name");
    for (uint32_t i = 0; object && i < object->count; i++)
        if (!place(rib, r, object->primitives[i]))
            return false;
    return object;
}
