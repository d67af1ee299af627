#include "artifact/lightmap.h"
#include "init/fit.h"
#include "unwrap/surface.h"

/* If each were a chart of its own, more would need a page that takes gigabytes to bake. */
enum { MOST_TRIANGLES = 2000000 };
/* The second leaves room for each triangle to be a chart, on both of its sides. */
static const double TEXELS_PER_STEP = 16, TEXELS_PER_TRIANGLE = 32;
static const uint32_t SMALL_SIZES[] = {256, 512};

static bool gets_lightmap(const world_part *part) { return part->source && part->role == ROLE_STATIC && !part->is_sky; }

/* Of the triangles that have their middle in the frame, and of all. */
typedef struct lit_area {
    double in_frame, all;
} lit_area;

static bool is_in_frame(const world *w, const fitted_frame *frame, vec3 point) {
    const double place[3] = {w->origin.x + point.x, w->origin.y + point.y, w->origin.z + point.z};
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++)
        is_inside &= place[axis] >= frame->min[axis] && place[axis] <= frame->max[axis];
    return is_inside;
}

static void add_area(const world *w, const world_part *part, const fitted_frame *frame, lit_area *area) {
    placed_mesh placed = place_mesh(part->geometry, &part->placement);
    for (uint32_t i = 0; i < part->geometry->triangle_count; i++) {
        placed_triangle t = place_triangle(&placed, i, w->origin);
        area->all += t.area;
        area->in_frame +=
            is_in_frame(w, frame, v3_madd(t.corner, v3_add(t.edges[0], t.edges[1]), 1.0f / 3)) ? t.area : 0;
    }
}

fitted_lightmap init_fit_lightmap(const world *w, const fitted_frame *frame) {
    const world_part *end = w->parts + w->part_count;
    uint64_t triangles = 0, objects = 0;
    uint32_t last_object = K_NONE;
    for (const world_part *part = w->parts; part < end; part++)
        if (gets_lightmap(part)) {
            triangles += part->geometry->triangle_count, objects += part->object != last_object;
            last_object = part->object;
        }
    if (triangles > MOST_TRIANGLES || objects > MOST_LIGHTMAP_BINDINGS)
        return (fitted_lightmap){.why_off = "the model is too large; list some of it in `nodes`"};
    lit_area area = {0};
    for (const world_part *part = w->parts; part < end; part++)
        if (gets_lightmap(part))
            add_area(w, part, frame, &area);
    if (!(area.all > 0))
        return (fitted_lightmap){.why_off = "the model has no static surface"};
    double texels =
        fmax(area.in_frame * pow(TEXELS_PER_STEP / frame->step, 2), TEXELS_PER_TRIANGLE * (double)triangles);
    for (size_t i = 0; i < COUNT_OF(SMALL_SIZES); i++)
        if (texels <= SMALL_SIZES[i] * SMALL_SIZES[i])
            return (fitted_lightmap){SMALL_SIZES[i]};
    return (fitted_lightmap){0};
}
