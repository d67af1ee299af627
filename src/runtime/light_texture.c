#include "runtime/light_texture.h"

#include "artifact/lightmap.h"
#include "artifact/reflection.h"
#include "runtime/levels.h"
#include "runtime/mixing/cubes.h"

enum { COLOUR_TEXELS = KILN_TILE_TEXELS / TEXEL_WORDS, DIRECTION_TEXELS = 3 * COLOUR_TEXELS, ENTRY_WORDS = 2 };

static uint64_t add_scales(gpu_words *w, const gpu_lights *t) {
    uint64_t first = words_take(w, sizeof(float) * t->light_count * t->hour_count);
    for (uint32_t hour = 0; hour < t->hour_count; hour++) {
        hour_blend blend = hour_blend_at(t->anchors, t->anchor_count, t->hours[hour]);
        for (uint32_t i = 0; i < t->light_count; i++)
            words_set(w, first, (uint64_t)hour * t->light_count + i,
                      float_bits(light_weight(t->lights, NULL, i, blend).x));
    }
    return first;
}

void gpu_lights_pack(gpu_words *w, uint64_t header, const gpu_lights *t) {
    if (!t->light_count)
        return;
    words_set(w, header, 2, add_scales(w, t));
    words_set(w, header, 3, t->light_count);
    if (!t->index)
        return;
    uint64_t blocks[KILN_MOST_LIGHTS + 1];
    for (uint32_t i = 0; i < t->light_count; i++)
        blocks[i] = t->add_blocks(w, &t->lights[i], t->context);
    uint32_t entry_count = t->index->starts[t->block_count];
    uint64_t entries = words_take(w, sizeof(uint32_t[ENTRY_WORDS]) * entry_count);
    for (uint64_t i = 0; w->words && i < entry_count; i++) {
        kiln_light_entry entry = t->index->entries[i];
        words_set(w, entries, ENTRY_WORDS * i, entry.light);
        words_set(w, entries, ENTRY_WORDS * i + 1, blocks[entry.light] + (uint64_t)entry.block * t->block_texels);
    }
    words_set(w, header, 0, words_add(w, t->index->starts, sizeof(uint32_t) * ((size_t)t->block_count + 1)));
    words_set(w, header, 1, entries);
}

/* `context` says whether each block's directions follow its colours. */
static uint64_t add_texels(gpu_words *w, const kiln_light *light, const void *context) {
    uint64_t first = w->texel_count;
    for (size_t texel = 0; texel < (size_t)light->block_count * KILN_TILE_TEXELS; texel += KILN_TILE_TEXELS) {
        words_add(w, light->texels + texel, sizeof(uint32_t[KILN_TILE_TEXELS]));
        if (*(const bool *)context)
            words_add(w, light->directions + 3 * texel, sizeof(int8_t[KILN_TILE_TEXELS][3][4]));
    }
    return first;
}

/* The first texel is the lightmap's header, and each cube's follows. */
static void pack(gpu_words *w, const void *context) {
    const kiln_light_texture_desc *desc = context;
    const kiln_lightmap *map = desc->lightmap;
    const owned_array *cubes = (const owned_array *)desc->cubes;
    uint32_t cube_count = cubes ? cubes->array.cube_count : 0;
    words_take(w, sizeof(uint32_t[TEXEL_WORDS]) * (1 + (uint64_t)cube_count));
    bool directional = map && desc->directional && map->directional;
    if (map)
        gpu_lights_pack(w, 0,
                        &(gpu_lights){map->lights, map->light_count, lightmap_tile_count(map), &map->light_index,
                                      map->anchors, map->anchors, map->anchor_count, map->anchor_count, add_texels,
                                      &directional, COLOUR_TEXELS + (directional ? DIRECTION_TEXELS : 0)});
    for (uint32_t i = 0; i < cube_count; i++) {
        const kiln_reflection *r = cubes->reflections[i];
        gpu_lights_pack(w, 1 + (uint64_t)i,
                        &(gpu_lights){r->lights, r->light_count, cube_run_count(r->resolution), &r->light_index,
                                      r->anchors, desc->cube_hour_count ? desc->cube_hours : &cubes->hour,
                                      r->anchor_count, MAX(desc->cube_hour_count, 1), add_texels, &(bool){false},
                                      COLOUR_TEXELS});
    }
}

bool light_texture_pack(const kiln_light_texture_desc *desc, arena *memory, kiln_light_texture *texture,
                        kiln_error *err) {
    return words_pack(pack, desc, "the switchable lights", "use fewer texels, or mix them on the CPU", memory, texture,
                      err);
}
