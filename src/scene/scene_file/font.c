#include "scene/scene_file/font.h"

#include "scene/scene_file/outline.h"

#include <ft2build.h>
#include FT_FREETYPE_H
#include FT_COLOR_H
#include FT_MULTIPLE_MASTERS_H
#include FT_OUTLINE_H
#include <hb-ft.h>

enum { LARGEST_FONT_BYTES = 256 << 20, PIXELS_PER_EM = 1024, MOST_AXES = 64, REGULAR_WEIGHT = 400 };
enum { LOAD_FLAGS = FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP };
static const float EM_PER_UNIT = 1.0f / (PIXELS_PER_EM * 64);
/* How far a chord may stray from its curve: half a texel for a letter 1,000 texels high. */
static const float CURVE_TOLERANCE = 0.0005f;

static void choose_regular_weight(const font *f) {
    FT_MM_Var *variations = NULL;
    if (!FT_HAS_MULTIPLE_MASTERS(f->face) || FT_Get_MM_Var(f->face, &variations))
        return;
    FT_Fixed design[MOST_AXES];
    uint32_t count = MIN(variations->num_axis, (uint32_t)MOST_AXES);
    for (uint32_t i = 0; i < count; i++) {
        const FT_Var_Axis *axis = &variations->axis[i];
        bool is_weight = axis->tag == FT_MAKE_TAG('w', 'g', 'h', 't');
        design[i] = is_weight ? MIN(MAX((FT_Fixed)REGULAR_WEIGHT << 16, axis->minimum), axis->maximum) : axis->def;
    }
    FT_Set_Var_Design_Coordinates(f->face, count, design);
    FT_Done_MM_Var(f->library, variations);
}

static bool load_face(font *f, const char *path, kiln_error *err) {
    byte_span file;
    if (!(f->path = arena_text(&f->memory, path, err)) || !file_read(&f->memory, path, LARGEST_FONT_BYTES, &file, err))
        return false;
    if (FT_Init_FreeType(&f->library))
        return fail(err, KILN_OUT_OF_MEMORY, "cannot start FreeType");
    if (FT_New_Memory_Face(f->library, file.data, (FT_Long)file.size, 0, &f->face) || !FT_IS_SFNT(f->face))
        return fail_in(err, path, "this is not a TrueType or OpenType font, or it is damaged");
    choose_regular_weight(f);
    if (!FT_IS_SCALABLE(f->face) || FT_Set_Pixel_Sizes(f->face, 0, PIXELS_PER_EM))
        return fail_in(err, path, "the font has no outlines; use one that is not a bitmap font");
    f->shaper = hb_ft_font_create_referenced(f->face);
    hb_ft_font_set_load_flags(f->shaper, LOAD_FLAGS);
    f->em_per_unit = EM_PER_UNIT;
    f->ascent = (float)f->face->ascender / (float)f->face->units_per_EM;
    f->descent = -(float)f->face->descender / (float)f->face->units_per_EM;
    f->glyphs = ARENA_NEW(&f->memory, const mesh *, (size_t)f->face->num_glyphs, err);
    return f->glyphs != NULL;
}

font *font_open(const char *path, arena *mesh_memory, kiln_error *err) {
    arena memory = {0};
    font *f = ARENA_NEW(&memory, font, 1, err);
    if (!f)
        return NULL;
    *f = (font){.memory = memory, .mesh_memory = mesh_memory};
    if (load_face(f, path, err))
        return f;
    font_close(f);
    return NULL;
}

void font_close(font *f) {
    if (!f)
        return;
    hb_font_destroy(f->shaper);
    FT_Done_FreeType(f->library);
    arena_release(&f->memory);
}

typedef struct pen {
    vec2 at;
    uint32_t count;
    outline_edge *edges; /* room for MOST_OUTLINE_EDGES */
} pen;

static vec3 in_ems(const FT_Vector *point) { return v3_scale(v3((float)point->x, (float)point->y, 0), EM_PER_UNIT); }

static int draw_edge(pen *p, vec3 to) {
    if (p->count == MOST_OUTLINE_EDGES)
        return 1;
    p->edges[p->count] = (outline_edge){p->at, v2(to.x, to.y)};
    p->at = p->edges[p->count++].to;
    return 0;
}

static int draw_cubic(pen *p, vec3 b, vec3 c, vec3 d) {
    vec3 a = v3(p->at.x, p->at.y, 0);
    float bend = maxf(v3_length(v3_madd(v3_add(a, c), b, -2)), v3_length(v3_madd(v3_add(b, d), c, -2)));
    uint32_t steps = (uint32_t)clampf(ceilf(sqrtf(0.75f * bend / CURVE_TOLERANCE)), 1, 64);
    for (uint32_t step = 1; step < steps; step++) {
        float t = (float)step / (float)steps;
        vec3 middle = v3_mix(b, c, t);
        if (draw_edge(p, v3_mix(v3_mix(v3_mix(a, b, t), middle, t), v3_mix(middle, v3_mix(c, d, t), t), t)))
            return 1;
    }
    return draw_edge(p, d);
}

static int move_to(const FT_Vector *to, void *user) {
    ((pen *)user)->at = v2(in_ems(to).x, in_ems(to).y);
    return 0;
}

static int line_to(const FT_Vector *to, void *user) { return draw_edge(user, in_ems(to)); }

static int conic_to(const FT_Vector *control, const FT_Vector *to, void *user) {
    pen *p = user;
    vec3 from = v3(p->at.x, p->at.y, 0);
    return draw_cubic(p, v3_mix(from, in_ems(control), 2.0f / 3), v3_mix(in_ems(to), in_ems(control), 2.0f / 3),
                      in_ems(to));
}

static int cubic_to(const FT_Vector *first, const FT_Vector *second, const FT_Vector *to, void *user) {
    return draw_cubic(user, in_ems(first), in_ems(second), in_ems(to));
}

static bool is_colored(FT_Face face, uint32_t glyph) {
    FT_LayerIterator layers = {0};
    FT_OpaquePaint paint = {0};
    FT_UInt layer, color;
    return FT_HAS_COLOR(face) && (FT_Get_Color_Glyph_Layer(face, glyph, &layer, &color, &layers) ||
                                  FT_Get_Color_Glyph_Paint(face, glyph, FT_COLOR_NO_ROOT_TRANSFORM, &paint));
}

static bool fill_glyph(const font *f, uint32_t glyph, mesh *ink, kiln_error *err) {
    if (FT_Load_Glyph(f->face, glyph, LOAD_FLAGS) || f->face->glyph->format != FT_GLYPH_FORMAT_OUTLINE)
        return fail(err, KILN_BAD_INPUT, "glyph %u is damaged", glyph);
    static const FT_Outline_Funcs DRAW = {move_to, line_to, conic_to, cubic_to};
    arena scratch = {0};
    pen p = {.edges = ARENA_NEW(&scratch, outline_edge, MOST_OUTLINE_EDGES, err)};
    bool ok =
        p.edges &&
        (!FT_Outline_Decompose(&f->face->glyph->outline, &DRAW, &p) ||
         fail(err, KILN_BAD_INPUT, "glyph %u is damaged, or has more than %d edges", glyph, MOST_OUTLINE_EDGES)) &&
        outline_fill(p.edges, p.count, f->mesh_memory, ink, err);
    arena_release(&scratch);
    return ok;
}

const mesh *font_glyph(font *f, uint32_t glyph, kiln_error *err) {
    if (glyph >= (size_t)f->face->num_glyphs) {
        fail_in(err, f->path, "the font is damaged: it refers to glyph %u, which it lacks", glyph);
        return NULL;
    }
    if (f->glyphs[glyph])
        return f->glyphs[glyph];
    mesh *ink = ARENA_NEW(f->mesh_memory, mesh, 1, err);
    if (!ink || (!is_colored(f->face, glyph) && !fill_glyph(f, glyph, ink, err))) {
        error_locate(err, (location){.file = f->path});
        return NULL;
    }
    return f->glyphs[glyph] = ink;
}
