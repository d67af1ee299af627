/* The settings that primitives take with them, apart from shaders. */
#include "renderman/rib/reader.h"

static bool color(rib_reader *rib, rib_request *r) {
    return take_numbers(r, "red, green and blue", 3, (float *)&reader_change(rib)->color);
}
static bool opacity(rib_reader *rib, rib_request *r) {
    return take_numbers(r, "red, green and blue", 3, (float *)&reader_change(rib)->opacity);
}
static bool texture_coordinates(rib_reader *rib, rib_request *r) {
    return take_numbers(r, "s and t at four corners", 8, (float *)reader_change(rib)->texture_corners);
}

static bool shading_rate(rib_reader *rib, rib_request *r) {
    float *rate = &reader_change(rib)->shading_rate;
    return take_numbers(r, "an area in pixels", 1, rate) && (*rate > 0 || request_fail(r, "the rate must be above 0"));
}

/* Shading is always smooth. */
static bool shading_interpolation(rib_reader *rib, rib_request *r) {
    int kind;
    (void)rib;
    return take_choice(r, "the interpolation", "constant smooth", &kind);
}

static bool sides(rib_reader *rib, rib_request *r) {
    uint32_t count = 2;
    bool ok = take_integer(r, "the number of sides", 1, 2, &count);
    reader_change(rib)->one_sided = count == 1;
    return ok;
}

static bool matte(rib_reader *rib, rib_request *r) {
    uint32_t on = 0;
    bool ok = take_integer(r, "the switch", 0, 1, &on);
    reader_change(rib)->is_matte = on;
    return ok;
}

static bool orientation(rib_reader *rib, rib_request *r) {
    int which = 0;
    bool ok = take_choice(r, "the orientation", "outside inside lh rh", &which);
    matrix to_camera = reader_to_camera(rib);
    bool is_mirrored = matrix_invert(&to_camera, NULL) < 0;
    reader_change(rib)->inside_out = which < 2 ? which == 1 : (which == 3) != is_mirrored;
    return ok;
}

static bool reverse_orientation(rib_reader *rib, rib_request *r) {
    (void)r;
    reader_change(rib)->inside_out ^= true;
    return true;
}

static bool set_basis(rib_reader *rib, rib_request *r) {
    for (cubic_basis *to = rib->state.bases; to < rib->state.bases + 2; to++) {
        if (next_is_text(r)) {
            const char *name = "";
            const cubic_basis *known = take_text(r, "a basis", &name) ? cubic_basis_named(name, r->err) : NULL;
            if (!known)
                return false;
            *to = *known;
        } else if (!take_numbers(r, "the name of a basis, or 16 numbers", 16, to->m)) {
            return false;
        }
        if (!take_integer(r, "the step", 1, 4, &to->step))
            return false;
    }
    return true;
}

static const struct attribute_switch {
    const char *group, *name;
    size_t offset;
} switches[] = {
#define SWITCH(group, name, field)                                                                                     \
    { group, name, offsetof(attributes, field) }
    SWITCH("dice", "rasterorient", raster_orient),
    SWITCH("dice", "binary", binary_dicing),
    SWITCH("cull", "backfacing", cull_backfacing),
    SWITCH("cull", "hidden", cull_hidden),
    SWITCH("visibility", "camera", camera_sees),
    SWITCH("visibility", "diffuse", rays_see[RAY_DIFFUSE]),
    SWITCH("visibility", "specular", rays_see[RAY_SPECULAR]),
    SWITCH("visibility", "transmission", rays_see[RAY_TRANSMISSION]),
    /* The older name for two of those, which tutorials still use. */
    SWITCH("visibility", "trace", rays_see[RAY_DIFFUSE]),
    SWITCH("visibility", "trace", rays_see[RAY_SPECULAR]),
#undef SWITCH
};

static bool set_text_attribute(rib_reader *rib, rib_request *r, const char *group, const rib_parameter *p) {
    attributes *look = reader_change(rib);
    int kind =
            same_text(group, "shade") ? word_index("diffusehitmode specularhitmode transmissionhitmode", p->name) : -1,
        choice = 0;
    bool is_transmission = same_text(group, "visibility") && same_text(p->name, "transmission");
    if (kind < 0 && !is_transmission)
        return same_text(group, "identifier") || ignore_parameter(rib, r, group, p);
    r->next--;
    if (!take_choice(r, p->name, is_transmission ? "opaque shader Os transparent" : "primitive shader", &choice))
        return false;
    look->hits_run_shader[is_transmission ? RAY_TRANSMISSION : kind] = choice == 1;
    look->rays_see[RAY_TRANSMISSION] = is_transmission ? choice != 3 : look->rays_see[RAY_TRANSMISSION];
    return true;
}

static bool set_attribute(rib_reader *rib, rib_request *r, const char *group, const rib_parameter *p) {
    if (p->values->is_text)
        return set_text_attribute(rib, r, group, p);
    attributes *look = reader_change(rib);
    bool known = false;
    for (const struct attribute_switch *s = switches; s < switches + COUNT_OF(switches); s++) {
        float on;
        if (!same_text(s->group, group) || !same_text(s->name, p->name))
            continue;
        if (!parameter_numbers(r, p, 1, &on))
            return false;
        *(bool *)((char *)look + s->offset) = on != 0;
        known = true;
    }
    if (same_text(group, "trace") && same_text(p->name, "bias"))
        return parameter_numbers(r, p, 1, &look->bias) &&
               (look->bias >= 0 || request_fail(r, "the bias must be 0 or more"));
    /* Displaced surfaces are always traced as such, and every point casts its own rays. */
    bool has_no_need = same_text(group, "identifier") ||
                       (same_text(group, "trace") && same_text(p->name, "displacements")) ||
                       (same_text(group, "irradiance") && word_index("maxerror maxpixeldist", p->name) >= 0);
    return known || has_no_need || ignore_parameter(rib, r, group, p);
}

/* The bound only lets whole parts outside the view be skipped early, so one in a space that is unknown is dropped. */
static bool displacement_bound(rib_reader *rib, rib_request *r) {
    float radius = -1;
    const char *space = "object";
    for (rib_parameter p = {0}; request_has_more(r);)
        if (!take_parameter(rib, r, &p) ||
            !(same_text(p.name, "sphere")             ? parameter_numbers(r, &p, 1, &radius)
              : same_text(p.name, "coordinatesystem") ? parameter_text(r, &p, &space)
                                                      : ignore_parameter(rib, r, "displacementbound", &p)))
            return false;
    attributes *look = reader_change(rib);
    look->bound_in_object = word_index("object shader", space) >= 0 ? radius : 0;
    look->bound_in_world = word_index("world camera current", space) >= 0 ? radius : 0;
    return true;
}

static bool attribute(rib_reader *rib, rib_request *r) {
    const char *group = "";
    if (!take_text(r, "a name such as \"dice\"", &group))
        return false;
    if (same_text(group, "displacementbound"))
        return displacement_bound(rib, r);
    for (rib_parameter p = {0}; request_has_more(r);)
        if (!take_parameter(rib, r, &p) || !set_attribute(rib, r, group, &p))
            return false;
    return true;
}

const request_handler attribute_requests[] = {
    {"Color", color},
    {"Opacity", opacity},
    {"TextureCoordinates", texture_coordinates},
    {"ShadingRate", shading_rate},
    {"ShadingInterpolation", shading_interpolation},
    {"Sides", sides},
    {"Matte", matte},
    {"Orientation", orientation},
    {"ReverseOrientation", reverse_orientation},
    {"Basis", set_basis},
    {"Attribute", attribute},
    {0},
};
