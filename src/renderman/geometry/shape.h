/* Surfaces in their own space, each a list of patches over u and v from 0 to 1. */
#pragma once

#include "bridge/subdivision.h"
#include "renderman/box.h"
#include "renderman/cubic_basis.h"
#include "renderman/sl/program.h"

typedef enum primvar_class {
    CLASS_CONSTANT,
    CLASS_UNIFORM,
    CLASS_VARYING,
    CLASS_VERTEX,
    CLASS_FACEVARYING,
    CLASS_COUNT
} primvar_class;

/* Values that a primitive carries. A string is its number in the string table. */
typedef struct primvar {
    const char *name;
    primvar_class storage;
    sl_type type;
    uint32_t width; /* floats in each element */
    const float *values;
} primvar;

typedef enum shape_kind {
    SHAPE_POLYGONS,
    SHAPE_TRIANGLES, /* u and v are the weights of the second and third corners; for rays and texels, never diced */
    SHAPE_SPLINE,
    SHAPE_REVOLUTION,
    SHAPE_SUBDIVISION
} shape_kind;

typedef struct face_list {
    uint32_t count, vertex_count;
    const uint32_t *starts;   /* of each face's corners, and then their number */
    const uint32_t *vertices; /* of each corner */
} face_list;

/* A quad's corners at (0,0), (1,0), (0,1) and (1,1); a triangle repeats its last. */
typedef struct facet {
    uint32_t face, corners[4];
} facet;

/* A whole four-sided face, or the quarter of another face that lies at one of its corners. */
typedef struct face_part {
    uint32_t face, corner;
} face_part;

enum { SPLINE_HIGHEST_ORDER = 12 };

typedef struct spline_span {
    uint32_t first_point, segment;
    float start, width;       /* in the whole surface's 0 to 1 */
    float from, to;           /* the part of its segment that is drawn */
    const double *polynomial; /* [power * order + point], over the span's 0 to 1 */
} spline_span;

typedef struct spline_axis {
    uint32_t order, point_count, segment_count, span_count;
    bool periodic;
    spline_span *spans;
} spline_axis;

/* A curve that is swept about z: offset + along * v + bend * v^2, plus an arc of `radius` in x and z. */
typedef struct revolution {
    float sweep; /* radians, as are the angles */
    vec3 offset, along, bend;
    float radius, first_angle, last_angle;
} revolution;

typedef struct shape {
    shape_kind kind;
    uint32_t patch_count;
    uint32_t element_counts[CLASS_COUNT];
    const float *points; /* one for each vertex */
    bool is_rational;    /* they have a fourth float, by which the others are divided */
    uint32_t primvar_count;
    primvar *primvars;

    face_list faces; /* `starts` is NULL for triangles */
    const facet *facets;
    const face_part *parts;
    subdivision *limit;
    spline_axis axes[2];
    revolution profile;
} shape;

/* These set up a zeroed shape, all but its points and primvars, and borrow their arguments. */
void shape_from_revolution(shape *s, revolution profile);
void shape_from_triangles(shape *s, const uint32_t *indices, uint32_t triangle_count, uint32_t vertex_count);
void shape_from_axes(shape *s, spline_axis u, spline_axis v);
/* Polygon i is `loop_counts[i]` of the loops, an outline and then its holes; NULL means one each. Set the points first.
 */
bool shape_from_polygons(arena *memory, shape *s, face_list loops, const uint32_t *loop_counts, uint32_t polygon_count,
                         kiln_error *err);
/* Free `s->limit` with subdivision_free(), even after a failure. */
bool shape_from_subdivision(arena *memory, shape *s, face_list faces, const subdivision_tags *tags, kiln_error *err);

/* A NULL basis is linear. */
bool spline_axis_of_mesh(arena *memory, const cubic_basis *cubic, uint32_t point_count, bool periodic,
                         spline_axis *axis, kiln_error *err);
/* There are `point_count + order` knots. */
bool spline_axis_of_knots(arena *memory, uint32_t point_count, uint32_t order, const float *knots, float from, float to,
                          spline_axis *axis, kiln_error *err);

/* Places on one patch. */
typedef struct patch_samples {
    uint32_t patch, count;
    const float *u, *v;
    subdivision_cursor **cursor; /* the thread's; starts as NULL */
} patch_samples;

/* An array for each float of a value and of its derivatives. `du` and `dv` are both NULL when those are not wanted. */
typedef struct sampled_values {
    float *const *value, *const *du, *const *dv;
} sampled_values;

/* At most SL_MOST_POINTS at a time. These fail only when memory runs out. */
bool shape_positions(const shape *s, const patch_samples *at, sampled_values out, kiln_error *err);
bool shape_interpolate(const shape *s, const patch_samples *at, const primvar *of, float *const *out, kiln_error *err);
/* The element of a constant or uniform primvar that holds on a patch. */
const float *shape_uniform_value(const shape *s, uint32_t patch, const primvar *of);
const primvar *shape_primvar(const shape *s, const char *name);

/* The part of the shader's u and v that a patch covers. */
typedef struct patch_window {
    vec2 start, size;
} patch_window;

patch_window shape_window(const shape *s, uint32_t patch);
/* How many points a side it takes to see the form of a patch. */
uint32_t shape_probe_side(const shape *s);
enum { SHAPE_MOST_PROBES = 81 };

/* For shape.c. */
void spline_evaluate(const shape *s, const patch_samples *at, const float *values, uint32_t width, sampled_values out);
void revolution_evaluate(const revolution *profile, const patch_samples *at, sampled_values out);
void bilinear_evaluate(const float corners[4], uint32_t count, const float *u, const float *v, float *out);
