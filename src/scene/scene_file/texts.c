#include "scene/scene_file/builder.h"

#include "base/report.h"
#include "recipe/scene_file/pose.h"
#include "scene/scene_file/text_layout.h"

typedef struct lettering {
    scene_file_builder *builder;
    memo fonts_by_path, layouts;
    uint32_t font_count;
    font **fonts;
} lettering;

static bool is_traced(const text_entry *text) { return !text->dynamic && text->color[3] >= 0.5f; }

static font *open_font(lettering *l, const text_entry *text) {
    scene_file_builder *b = l->builder;
    const void **known = memo_at(&l->fonts_by_path, text->font, strlen(text->font), b->err);
    if (!known || *known)
        return known ? (font *)*known : NULL;
    font **opened = require_file(text->font, toml_where(text->source, "font"), b->err)
                        ? ARENA_APPEND(b->scratch, l->fonts, l->font_count, b->err)
                        : NULL;
    if (opened)
        *known = *opened = font_open(text->font, &b->world->memory, b->err);
    return (font *)*known;
}

static const text_layout *lay_out(lettering *l, const text_entry *text) {
    scene_file_builder *b = l->builder;
    const void **known = memo_at(&l->layouts, &text, sizeof text, b->err);
    if (!known || *known)
        return known ? *known : NULL;
    font *face = open_font(l, text);
    text_layout *layout = face ? ARENA_NEW(b->scratch, text_layout, 1, b->err) : NULL;
    if (!layout || !text_lay_out(face, text->text, b->scratch, layout, b->err))
        return NULL;
    if (layout->missing)
        report(b->files.callbacks, KILN_MESSAGE_WARNING, "%s:%u: %s has no glyph for U+%04X, so it shows as a box",
               text->source->where.file, text->source->where.line, text->font, layout->missing);
    return *known = layout;
}

static k_material ink_of(const text_entry *text) {
    vec3 color = v3_scale(v3(text->color[0], text->color[1], text->color[2]), text->color[3]);
    k_material ink = k_default_material();
    ink.flags = K_NO_SHADOW | K_NOT_SAMPLED;
    ink.specular_weight = 0;
    ink.roughness = 1;
    ink.base = text->lit ? v3_saturate(color) : v3_all(0);
    ink.emission = text->lit ? v3_all(0) : v3_min(color, v3_all(MOST_LIGHT));
    return ink;
}

static bool add_text(lettering *l, const scene_file_entry *placed) {
    scene_file_builder *b = l->builder;
    const text_entry *text = placed->table;
    const text_layout *layout = lay_out(l, text);
    if (!layout)
        return false;
    const k_material ink = ink_of(text);
    const transform block = scene_file_text_pose(b->scene_file, placed);
    const double em = text->size;
    world_part part = {.object = b->next_object++, .name = placed->name};
    for (uint32_t i = 0; i < layout->glyph_count; i++) {
        vec2 at = layout->glyphs[i].at;
        transform pen = pose_of((dvec3){at.x * em, at.y * em, 0}, (dvec3){0}, (dvec3){em, em, em});
        part.geometry = layout->glyphs[i].ink;
        part.placement = transform_multiply(&block, &pen);
        if (!builder_add_part(b, part, &ink))
            return false;
    }
    return true;
}

bool builder_add_texts(scene_file_builder *b) {
    const entry_list *texts = &b->scene_file->entries.kinds[ENTRY_TEXT];
    lettering l = {b, {b->scratch}, {b->scratch}};
    bool ok = true;
    for (uint32_t i = 0; ok && i < texts->count; i++) {
        const text_entry *text = texts->items[i].table;
        ok = !is_traced(text) || builder_plan(b, strlen(text->text), text->source->where);
    }
    for (uint32_t i = 0; ok && i < texts->count; i++)
        ok = !is_traced(texts->items[i].table) || add_text(&l, &texts->items[i]);
    for (uint32_t i = 0; i < l.font_count; i++)
        font_close(l.fonts[i]);
    return ok;
}
