/* Glass as a colour and an alpha: what is behind is dimmed as the glass dims it, and the glass adds only the light that
 * it scatters. */
#include "gltf_write/plain_state.h"

#include "base/srgb.h"
#include "image/image.h"

/* Clear glass must still show its reflections. Bevy's shadows pass less than 0.05. */
static const float LEAST_ALPHA = 0.045f;

enum { BASE, TRANSMISSION, METAL, MAP_COUNT };
static const enum k_slot SLOTS[MAP_COUNT] = {K_SLOT_BASE, K_SLOT_TRANSMISSION, K_SLOT_METAL_ROUGH};

/* `texels` has each map's RGBA, with the base colour linear. */
static k_rgba blended(const k_material *surface, const k_rgba texels[MAP_COUNT]) {
    vec3 base = v3_mul(surface->base, texels[BASE].rgb);
    float clear = surface->transmission * texels[TRANSMISSION].rgb.x * (1 - surface->metalness * texels[METAL].rgb.z);
    float alpha = maxf(1 - clear * luminance(base), LEAST_ALPHA);
    return (k_rgba){v3_saturate(v3_scale(base, (1 - clear) / alpha)),
                    alpha * material_coverage(surface, texels[BASE].alpha)};
}

static k_rgba texel_of(const image *map, size_t at, const float codes[256]) {
    const uint8_t *t = map->rgba + 4 * at;
    return (k_rgba){v3(codes[t[0]], codes[t[1]], codes[t[2]]), (float)t[3] / 255};
}

static k_rgba mean_of(const image *map, const float codes[256]) {
    size_t count = (size_t)map->width * map->height;
    double sum[4] = {0};
    for (size_t i = 0; i < 4 * count; i++)
        sum[i % 4] += (i % 4 < 3 ? codes[map->rgba[i]] : map->rgba[i] / 255.0) / (double)count;
    return (k_rgba){v3((float)sum[0], (float)sum[1], (float)sum[2]), (float)sum[3]};
}

/* A map that is placed otherwise than the leading one counts by its mean. */
static bool paint(plain_writer *w, const k_material *surface, plain_glass *glass, arena *scratch) {
    glb_builder *b = w->b;
    const k_texture_use *lead = &surface->textures[glass->lead];
    float codes[2][256];
    for (int i = 0; i < 256; i++)
        codes[0][i] = srgb_to_linear(codes[1][i] = (float)i / 255);
    image maps[MAP_COUNT] = {0}, made = {0};
    k_rgba texels[MAP_COUNT];
    for (int m = 0; m < MAP_COUNT; m++) {
        const k_texture_use *use = &surface->textures[SLOTS[m]];
        const texture *source = use->texture == K_NONE ? NULL : &b->source->textures[use->texture];
        if (source && !image_decode(scratch, source->encoded, source->name, &maps[m], b->err))
            return false;
        bool is_aligned = same_mapping(mapping_of(use), mapping_of(lead));
        texels[m] = source && !is_aligned ? mean_of(&maps[m], codes[m != BASE]) : (k_rgba){v3_all(1), 1};
        maps[m] = is_aligned ? maps[m] : (image){0};
        made = (image){MAX(made.width, maps[m].width), MAX(made.height, maps[m].height)};
    }
    size_t count = (size_t)made.width * made.height;
    if (!(made.rgba = arena_alloc(scratch, count, 4, b->err)))
        return false;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        for (int m = 0; m < MAP_COUNT; m++)
            if (maps[m].rgba)
                texels[m] = texel_of(&maps[m],
                                     i / made.width * maps[m].height / made.height * maps[m].width +
                                         i % made.width * maps[m].width / made.width,
                                     codes[m != BASE]);
        k_rgba look = blended(surface, texels);
        for (uint32_t k = 0; w->options->blends_glass && k < 4; k++)
            made.rgba[4 * i + k] =
                (uint8_t)(255 * (k < 3 ? srgb_from_linear(v3_axis(look.rgb, k)) : look.alpha) + 0.5f);
        glass->most_alpha = maxf(glass->most_alpha, look.alpha);
        sum += look.alpha;
    }
    glass->mean_alpha = (float)(sum / (double)count);
    glass->picture = b->source->textures[lead->texture];
    return !w->options->blends_glass ||
           image_encode_png(&b->memory, &(image_pixels){made.width, made.height, 4, IMAGE_U8, made.rgba},
                            &glass->picture.encoded, b->err);
}

const plain_glass *plain_glass_of(plain_writer *w, uint32_t material) {
    glb_builder *b = w->b;
    const k_material *surface = &b->source->materials[material].surface;
    if (surface->transmission <= 0 || (surface->metalness >= 1 && surface->textures[SLOTS[METAL]].texture == K_NONE) ||
        (!w->glasses && !(w->glasses = glb_alloc(b, b->source->material_count, sizeof *w->glasses))))
        return NULL;
    plain_glass *glass = &w->glasses[material];
    if (glass->is_known)
        return glass;
    *glass = (plain_glass){.is_known = true, .lead = K_SLOT_COUNT, .color = {v3_all(1), 1}};
    for (int m = surface->metalness > 0 ? METAL : TRANSMISSION; m >= 0; m--)
        glass->lead = surface->textures[SLOTS[m]].texture == K_NONE ? glass->lead : SLOTS[m];
    arena scratch = {0};
    if (glass->lead == K_SLOT_COUNT) {
        glass->color = blended(surface, (k_rgba[]){glass->color, glass->color, glass->color});
        glass->most_alpha = glass->mean_alpha = glass->color.alpha;
    } else {
        b->failed = b->failed || !paint(w, surface, glass, &scratch);
    }
    arena_release(&scratch);
    return b->failed ? NULL : glass;
}
