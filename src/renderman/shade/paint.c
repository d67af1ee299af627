#include "renderman/shade/paint.h"

#include "base/srgb.h"
#include "renderman/lanes.h"

static const image *decode_once(shading_level *level, paint_image *picture) {
    shading *s = level->worker->shared;
    if (picture->decoded)
        return picture->decoded;
    pthread_mutex_lock(&s->lock);
    image *fresh = picture->decoded ? NULL : ARENA_NEW(&s->memory, image, 1, level->machine.err);
    if (fresh && image_decode(&s->memory, picture->source->encoded, picture->source->name, fresh, level->machine.err))
        picture->decoded = fresh;
    pthread_mutex_unlock(&s->lock);
    return picture->decoded;
}

static size_t nearest_texel(float at, uint32_t size, uint32_t wrap) {
    if (wrap == WRAP_REPEAT)
        at -= lane_floor(at);
    else if (wrap == WRAP_MIRROR)
        at = 1 - fabsf(at - 2 * lane_floor(at / 2) - 1);
    return MIN((uint32_t)(saturate(at) * (float)size), size - 1);
}

/* Nearest texels, since many samples are averaged for each result. */
bool paint_apply(shading_level *level, const paint *p, sl_register *const at[2]) {
    sl_machine *m = &level->machine;
    const image *pixels = decode_once(level, p->picture);
    if (!pixels)
        return false;
    const k_material *material = p->material;
    const float *to_texture = material->textures[K_SLOT_BASE].matrix;
    float *tinted[6];
    for (int part = 0; part < 6; part++)
        tinted[part] = sl_spread(m, m->globals[G_CS + part]);
    for (uint32_t i = 0; i < m->count; i++) {
        float s = sl_at(at[0], i), t = sl_at(at[1], i);
        size_t x = nearest_texel(to_texture[0] * s + to_texture[1] * t + to_texture[2], pixels->width,
                                 p->picture->source->wrap_u);
        size_t y = nearest_texel(to_texture[3] * s + to_texture[4] * t + to_texture[5], pixels->height,
                                 p->picture->source->wrap_v);
        const uint8_t *texel = pixels->rgba + 4 * (y * pixels->width + x);
        float alpha = material->alpha_mode == K_ALPHA_OPAQUE ? 1 : (float)texel[3] / 255;
        if (material->alpha_mode == K_ALPHA_MASK)
            alpha = alpha * material->alpha >= material->alpha_cutoff;
        for (int part = 0; part < 3; part++) {
            tinted[part][i] *= material->flags & K_BASE_ALPHA_ONLY ? 1 : srgb_to_linear((float)texel[part] / 255);
            tinted[3 + part][i] *= alpha;
        }
    }
    return true;
}
