/* The state that RIB requests change, and the handlers of those requests. */
#pragma once

#include "renderman/raster/frame.h"
#include "renderman/rib/request.h"

enum { RIB_DEEPEST_BLOCK = 1024, RIB_DEEPEST_ARCHIVE = 32, RIB_MOST_LIGHTS = 4096, RIB_MOST_PRIMITIVES = 1 << 22 };

typedef struct declaration {
    bool has_class;
    primvar_class storage;
    sl_type type;    /* SL_VOID when the name is not declared */
    uint32_t floats; /* in each element */
} declaration;

/* A name and its values from the end of a request. */
typedef struct rib_parameter {
    const char *name; /* the string table's copy */
    declaration declared;
    const rib_argument *values;
} rib_parameter;

/* Lights and objects that are made inside a world go with it. */
typedef struct handle {
    const void *target;
    uint32_t world; /* 0 outside any */
} handle;

/* All that a string may name. */
typedef struct named {
    declaration declared;
    handle light, object;
} named;

typedef struct rib_object {
    uint32_t count;
    primitive *primitives; /* relative to the instance; `look` is NULL where the instance's attributes apply */
} rib_object;

typedef struct rib_options {
    camera_view view; /* the window and the transforms are settled when the world begins */
    float pixel_aspect, frame_aspect;
    bool has_window;
    film_options film;
    uint32_t max_depth, max_diffuse_depth;
    uint32_t channel_count;
    display_channel *channels;
} rib_options;

typedef struct graphics_state {
    attributes look;
    const attributes *kept; /* a lasting copy of `look`; NULL since the last change */
    cubic_basis bases[2];
} graphics_state;

typedef enum block_kind {
    BLOCK_FRAME,
    BLOCK_WORLD,
    BLOCK_ATTRIBUTE,
    BLOCK_TRANSFORM,
    BLOCK_OBJECT,
    BLOCK_MOTION,
    BLOCK_SOLID
} block_kind;

typedef struct open_block {
    block_kind kind;
    location where;
    graphics_state state;
    matrix transform;
} open_block;

typedef struct surface_list {
    uint32_t count;
    subdivision **surfaces;
} surface_list;

typedef struct rib_reader {
    session run;
    named **names; /* by a string's number */
    rib_options options, options_before_frame;
    graphics_state state;
    matrix transform; /* to the world inside one, and else to the camera */
    uint32_t block_count;
    open_block blocks[RIB_DEEPEST_BLOCK];
    uint32_t motion_requests;

    uint32_t world, world_count; /* `world` is 0 outside one */
    arena world_memory;
    render_scene scene;
    uint32_t lasting_space_count, placed_count;
    surface_list world_surfaces, lasting_surfaces;
    rib_object *object; /* that is being defined */
    attributes look_before_object;

    uint32_t archive_depth, archive_count;
    const char *archives[RIB_DEEPEST_ARCHIVE];
} rib_reader;

/* For what must last as long as the place where it was made. */
static inline arena *reader_memory(rib_reader *rib) { return rib->world ? &rib->world_memory : &rib->run.memory; }
static inline matrix reader_to_camera(const rib_reader *rib) {
    return rib->world ? matrix_then(rib->transform, rib->scene.view.from_world) : rib->transform;
}
/* The attributes, for a request to change. */
static inline attributes *reader_change(rib_reader *rib) {
    rib->state.kept = NULL;
    return &rib->state.look;
}

/* interpret.c */
bool reader_start(rib_reader *rib, kiln_error *err);
void reader_release(rib_reader *rib);
bool reader_run_file(rib_reader *rib, const char *path, kiln_error *err);

/* parameters.c */
named *reader_named(rib_reader *rib, const char *name, kiln_error *err);
bool declare_standard_names(rib_reader *rib, kiln_error *err);
/* A name with or without its declaration before it. */
bool parse_parameter_name(rib_reader *rib, rib_request *r, const char *text, rib_parameter *parameter);
bool take_parameter(rib_reader *rib, rib_request *r, rib_parameter *parameter);
/* These fail unless the parameter has values of that kind and number. */
bool parameter_numbers(const rib_request *r, const rib_parameter *p, uint32_t count, float *numbers);
bool parameter_text(const rib_request *r, const rib_parameter *p, const char **text);
/* Its numbers, or its strings' numbers in the table, in the request's memory. NULL on failure. */
const float *parameter_floats(rib_reader *rib, const rib_request *r, const rib_parameter *p);
/* Warns that a parameter has no effect; `group` is the name of its Option or Attribute, or NULL. */
bool ignore_parameter(rib_reader *rib, const rib_request *r, const char *group, const rib_parameter *p);
bool ignore_parameters(rib_reader *rib, rib_request *r);
/* A light's or an object's number or name. */
named *take_handle(rib_reader *rib, rib_request *r);
const void *handle_target(const rib_reader *rib, handle h);

/* primitives.c */
shape *new_shape(rib_reader *rib, rib_request *r);
/* Sets the shape's points from the request's "P" or "Pw", without taking any argument. */
bool find_points(rib_reader *rib, rib_request *r, shape *s, uint32_t vertex_count);
/* How many points the request's "P" or "Pw" has. */
bool count_points(rib_reader *rib, rib_request *r, uint32_t *count);
/* Takes the primitive variables, and puts the shape on the scene or in the object. */
bool add_shape(rib_reader *rib, rib_request *r, shape *s);
void free_surfaces(surface_list *list);

typedef enum request_place { ANYWHERE, BEFORE_WORLD, IN_WORLD_OR_OBJECT } request_place;

typedef struct request_handler {
    const char *name;
    bool (*run)(rib_reader *rib, rib_request *r);
    request_place place;
} request_handler;

/* Each list ends with a zeroed entry. */
extern const request_handler block_requests[], option_requests[], attribute_requests[], shader_requests[],
    transform_requests[], mesh_requests[], patch_requests[], file_requests[];
bool request_declare(rib_reader *rib, rib_request *r);
bool request_object_instance(rib_reader *rib, rib_request *r);
rib_options default_options(void);
/* The view that the options and the transform describe. */
bool settle_view(const rib_reader *rib, const rib_request *r, camera_view *view);
bool check_blocks_closed(const rib_reader *rib, kiln_error *err);
