#include "scene/scene_file/text_layout.h"

#include <fribidi.h>
#include <hb.h>
#include <stdlib.h>

static const float LINE_PITCH = 1.25f;
enum { SPACES_PER_TAB = 8 };

/* Characters that are shaped together: one script, one direction. */
typedef struct run {
    int start, length, visual_place;
    hb_script_t script;
    bool from_right;
} run;

typedef struct line {
    uint32_t first_glyph, end_glyph;
    float width;
    bool from_right;
} line;

typedef struct typesetter {
    font *face;
    hb_buffer_t *buffer;
    arena *memory, scratch;
    text_layout *layout;
    kiln_error *err;
    uint32_t line_count;
    line *lines;
} typesetter;

static bool is_neutral(hb_script_t script) {
    return script == HB_SCRIPT_COMMON || script == HB_SCRIPT_INHERITED || script == HB_SCRIPT_UNKNOWN;
}

static int by_visual_place(const void *a, const void *b) {
    return ((const run *)a)->visual_place - ((const run *)b)->visual_place;
}

/* Fills `runs`, which has room for one per character, from left to right. Returns how many, or -1. */
static int split_runs(typesetter *t, const uint32_t *characters, int length, run *runs, bool *from_right) {
    FriBidiStrIndex *places = ARENA_NEW(&t->scratch, FriBidiStrIndex, length, t->err);
    FriBidiLevel *levels = ARENA_NEW(&t->scratch, FriBidiLevel, length, t->err);
    FriBidiParType direction = FRIBIDI_PAR_ON;
    if (!places || !levels || !fribidi_log2vis(characters, length, &direction, NULL, places, NULL, levels)) {
        fail(t->err, KILN_OUT_OF_MEMORY, "out of memory while ordering a line of text");
        return -1;
    }
    *from_right = FRIBIDI_IS_RTL(direction);
    int count = 0;
    for (int i = 0; i < length; i++) {
        hb_script_t script = hb_unicode_script(hb_unicode_funcs_get_default(), characters[i]);
        run *last = count ? &runs[count - 1] : NULL;
        bool continues = last && levels[i] == levels[i - 1] && characters[i] != '\t' && characters[i - 1] != '\t' &&
                         (script == last->script || is_neutral(script) || is_neutral(last->script));
        if (!continues) {
            runs[count++] = (run){i, 1, places[i], script, FRIBIDI_LEVEL_IS_RTL(levels[i])};
            continue;
        }
        last->length++;
        if (is_neutral(last->script))
            last->script = script;
    }
    qsort(runs, (size_t)count, sizeof *runs, by_visual_place);
    return count;
}

static float next_tab_stop(const font *f, float x) {
    hb_codepoint_t space = 0;
    hb_font_get_nominal_glyph(f->shaper, ' ', &space);
    float spacing = SPACES_PER_TAB * (float)hb_font_get_glyph_h_advance(f->shaper, space) * f->em_per_unit;
    return spacing > 0 ? (floorf(x / spacing) + 1) * spacing : x;
}

static bool set_run(typesetter *t, const uint32_t *characters, int length, const run *r, float *x) {
    hb_buffer_clear_contents(t->buffer);
    hb_buffer_add_utf32(t->buffer, characters, length, (unsigned)r->start, r->length);
    hb_buffer_set_script(t->buffer, r->script);
    hb_buffer_set_direction(t->buffer, r->from_right ? HB_DIRECTION_RTL : HB_DIRECTION_LTR);
    hb_buffer_set_language(t->buffer, hb_language_from_string("und", -1)); /* not the machine's locale */
    hb_shape(t->face->shaper, t->buffer, NULL, 0);
    if (!hb_buffer_allocation_successful(t->buffer))
        return fail(t->err, KILN_OUT_OF_MEMORY, "out of memory while shaping text");
    unsigned count;
    const hb_glyph_info_t *glyphs = hb_buffer_get_glyph_infos(t->buffer, &count);
    const hb_glyph_position_t *places = hb_buffer_get_glyph_positions(t->buffer, NULL);
    float unit = t->face->em_per_unit;
    for (unsigned i = 0; i < count; i++) {
        if (glyphs[i].codepoint == 0 && !t->layout->missing)
            t->layout->missing = characters[glyphs[i].cluster];
        const mesh *ink = font_glyph(t->face, glyphs[i].codepoint, t->err);
        if (!ink)
            return false;
        if (ink->triangle_count) {
            placed_glyph *placed = ARENA_APPEND(t->memory, t->layout->glyphs, t->layout->glyph_count, t->err);
            if (!placed)
                return false;
            *placed = (placed_glyph){ink, v2(*x + (float)places[i].x_offset * unit, (float)places[i].y_offset * unit)};
        }
        *x += (float)places[i].x_advance * unit;
    }
    return true;
}

static bool set_line(typesetter *t, const uint32_t *characters, int length) {
    line *current = ARENA_APPEND(&t->scratch, t->lines, t->line_count, t->err);
    run *runs = current ? ARENA_NEW(&t->scratch, run, length, t->err) : NULL;
    int run_count = runs ? split_runs(t, characters, length, runs, &current->from_right) : -1;
    if (run_count < 0)
        return false;
    current->first_glyph = t->layout->glyph_count;
    for (int i = 0; i < run_count; i++) {
        if (characters[runs[i].start] == '\t')
            current->width = next_tab_stop(t->face, current->width);
        else if (!set_run(t, characters, length, &runs[i], &current->width))
            return false;
    }
    current->end_glyph = t->layout->glyph_count;
    return true;
}

/* The font's ascent and descent sit in the middle of each line's pitch. */
static void centre_lines(const typesetter *t) {
    float width = 0;
    for (uint32_t i = 0; i < t->line_count; i++)
        width = maxf(width, t->lines[i].width);
    for (uint32_t i = 0; i < t->line_count; i++) {
        const line *l = &t->lines[i];
        float start = l->from_right ? width / 2 - l->width : -width / 2;
        float middle = LINE_PITCH * ((float)(t->line_count - 1) / 2 - (float)i);
        float baseline = middle - (t->face->ascent - t->face->descent) / 2;
        placed_glyph *glyphs = t->layout->glyphs;
        for (uint32_t n = l->first_glyph; n < l->end_glyph; n++)
            glyphs[n].at = v2(glyphs[n].at.x + start, glyphs[n].at.y + baseline);
    }
}

static bool set_lines(typesetter *t, const char *text) {
    int bytes = (int)strlen(text);
    uint32_t *characters = ARENA_NEW(&t->scratch, uint32_t, bytes + 1, t->err);
    if (!characters)
        return false;
    int count = fribidi_charset_to_unicode(FRIBIDI_CHAR_SET_UTF8, text, bytes, characters);
    for (int start = 0, end = 0; end <= count; end++) {
        if (end < count && characters[end] != '\n' && characters[end] != '\r')
            continue;
        if (!set_line(t, characters + start, end - start))
            return false;
        end += end < count && characters[end] == '\r' && characters[end + 1] == '\n';
        start = end + 1;
    }
    return true;
}

bool text_lay_out(font *f, const char *text, arena *memory, text_layout *layout, kiln_error *err) {
    *layout = (text_layout){0};
    typesetter t = {.face = f, .buffer = hb_buffer_create(), .memory = memory, .layout = layout, .err = err};
    bool ok = set_lines(&t, text);
    if (ok)
        centre_lines(&t);
    hb_buffer_destroy(t.buffer);
    arena_release(&t.scratch);
    return ok;
}
