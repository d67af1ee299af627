#include "runtime/probe_texture.h"

#include "artifact/probe_tree.h"
#include "artifact/shadow_masks.h"
#include "base/half.h"
#include "runtime/light_texture.h"

enum { HEADER_TEXELS = 4, LIGHT_HEADER_TEXELS = 2, CELL_TEXELS = 3, AXES = 3, MAP_TEXELS = 96 };
enum { HAS_HARMONICS = 1, HAS_EMITTER_LAYER = 2 };
#define DISABLED UINT32_MAX

typedef struct texel {
    uint32_t x, y, z, w;
} texel;

_Static_assert(sizeof(kiln_distance_map) == MAP_TEXELS * sizeof(texel), "maps are copied as they are");

static texel texel_of(const float xyz[3], uint32_t w) {
    return (texel){float_bits(xyz[0]), float_bits(xyz[1]), float_bits(xyz[2]), w};
}

static uint32_t two_halves(const float values[2]) {
    return half_from_float(values[0]) | (uint32_t)half_from_float(values[1]) << 16;
}

static texel texel_of_halves(const float v[8]) {
    return (texel){two_halves(v), two_halves(v + 2), two_halves(v + 4), two_halves(v + 6)};
}

static uint32_t record_texels(const kiln_probes *volume) { return volume->harmonics ? 2 * AXES : AXES; }

/* A texel an axis, whose spare halves hold a colour of the first harmonic, and then three with the other harmonics. The
 * files hold halves too, so nothing is lost. Returns the first texel. */
static uint64_t add_records(gpu_words *w, const kiln_probes *volume, const kiln_probe_lobes *lobes,
                            const kiln_probe_harmonics *harmonics, size_t count) {
    static const kiln_probe_harmonics NONE;
    uint64_t first = words_take(w, sizeof(texel) * record_texels(volume) * count);
    for (size_t i = 0; w->words && i < count; i++) {
        texel *out = (texel *)w->words + first + i * record_texels(volume);
        const float *terms = (const float *)(harmonics ? &harmonics[i] : &NONE);
        for (size_t axis = 0; axis < AXES; axis++) {
            float both[8];
            memcpy(both, (const float *)&lobes[i] + 8 * axis, sizeof both);
            both[3] = both[7] = terms[axis];
            out[axis] = texel_of_halves(both);
            if (volume->harmonics)
                out[AXES + axis] = texel_of_halves(terms + 3 + 8 * axis);
        }
    }
    return first;
}

/* Without maps, the sites are followed by their distances. */
static void pack_sites(texel *out, const kiln_probes *volume) {
    const kiln_probe *end = volume->probes + volume->grid.count;
    for (const kiln_probe *p = volume->probes; p < end; p++)
        *out++ = texel_of(p->offset, p->enabled ? p->distance_map : DISABLED);
    for (const kiln_probe *p = volume->probes; p < end && !volume->distance_maps; p++)
        for (int face = 0; face < 2 * AXES; face += 2)
            *out++ = (texel){float_bits(p->mean_distance[face]), float_bits(p->mean_square_distance[face]),
                             float_bits(p->mean_distance[face + 1]), float_bits(p->mean_square_distance[face + 1])};
}

/* These two fill the last two texels of a volume's header. */
static void pack_grid(gpu_words *w, const kiln_probes *volume, texel header[2]) {
    const kiln_probe_grid *grid = &volume->grid;
    uint64_t sites = words_take(w, sizeof(texel) * grid->count * (volume->distance_maps ? 1 : 1 + AXES));
    if (w->words)
        pack_sites((texel *)w->words + sites, volume);
    uint64_t records =
        add_records(w, volume, volume->lobes, volume->harmonics, (size_t)grid->count * volume->anchor_count);
    uint64_t maps = volume->distance_maps
                        ? words_add(w, volume->distance_maps, volume->distance_map_count * sizeof(kiln_distance_map))
                        : 0;
    header[0] = (texel){grid->dims[0], grid->dims[1], grid->dims[2], grid->count};
    header[1] = (texel){(uint32_t)sites, (uint32_t)records, (uint32_t)maps};
}

/* A loaded cell's arrays are copied as they are. Its row of the table has their first texels, and its count of probes.
 */
static void pack_tree(gpu_words *w, const kiln_probes *volume, texel header[2]) {
    const kiln_probe_tree *tree = volume->tree;
    uint64_t cells = words_take(w, sizeof(texel[CELL_TEXELS]) * tree->cell_count);
    uint64_t bricks = words_add(w, tree->bricks, tree->brick_count * sizeof *tree->bricks);
    for (uint64_t i = 0; i < tree->cell_count; i++) {
        cell_arrays arrays = cell_arrays_of(volume, &tree->cells[i]);
        for (int k = 0; k < CELL_ARRAYS; k++)
            if (arrays.of[k].data && arrays.of[k].size)
                words_set(w, cells + CELL_TEXELS * i, k, words_add(w, arrays.of[k].data, arrays.of[k].size));
        words_set(w, cells + CELL_TEXELS * i, CELL_ARRAYS, tree->cells[i].probe_count);
    }
    header[0] = texel_of(tree->origin, float_bits(tree->side));
    header[1] = (texel){(uint32_t)bricks, (uint32_t)cells, float_bits(tree->lift)};
}

static void pack_volume(gpu_words *w, uint64_t first, const kiln_probes *volume) {
    texel header[HEADER_TEXELS] = {texel_of(volume->grid.min, float_bits(volume->grid.spacing)),
                                   texel_of(volume->grid.max, volume->schema)};
    (volume->tree ? pack_tree : pack_grid)(w, volume, header + 2);
    header[3].w =
        (volume->tree || volume->harmonics ? HAS_HARMONICS : 0) | (volume->emitter_scales ? HAS_EMITTER_LAYER : 0);
    if (w->words)
        memcpy((texel *)w->words + first, header, sizeof header);
}

/* `context` is the volume. */
static uint64_t add_light(gpu_words *w, const kiln_light *light, const void *context) {
    return add_records(w, context, light->lobes, light->harmonics, light->block_count);
}

/* For each mixed light, two words: its first plane, and its planes from anchor to anchor. A dense volume's planes
 * follow, and an adaptive one's are in its cells. */
static void pack_masks(gpu_words *w, uint64_t header, const kiln_probes *volume) {
    size_t count = volume->grid.count, plane = 0;
    uint64_t table = words_take(w, sizeof(uint32_t[2]) * volume->mixed_count);
    uint64_t planes =
        words_take(w, count * shadow_mask_plane(volume->mixed, volume->mixed_count, volume->anchor_count));
    words_set(w, header, 0, table);
    words_set(w, header, 1, volume->mixed_count);
    for (uint64_t i = 0; w->words && i < volume->mixed_count; i++) {
        size_t sets = shadow_mask_sets(&volume->mixed[i], 1, volume->anchor_count);
        words_set(w, table, 2 * i, plane);
        words_set(w, table, 2 * i + 1, sets > 1);
        if (!volume->tree)
            memcpy((uint8_t *)((texel *)w->words + planes) + plane * count, volume->shadow_masks[i], sets * count);
        plane += sets;
    }
}

typedef struct volume_list {
    const kiln_probes *const *volumes;
    uint32_t count;
} volume_list;

/* The first texel holds the count of volumes, and where their lights' headers are, if any has lights. */
static void pack(gpu_words *w, const void *context) {
    const volume_list *list = context;
    words_take(w, sizeof(texel) * (1 + (uint64_t)HEADER_TEXELS * list->count));
    bool has_lights = false;
    for (uint32_t i = 0; i < list->count; i++)
        has_lights |= list->volumes[i]->light_count || list->volumes[i]->mixed_count;
    uint64_t headers = has_lights ? words_take(w, sizeof(texel[LIGHT_HEADER_TEXELS]) * list->count) : 0;
    words_set(w, 0, 0, list->count);
    words_set(w, 0, 1, headers);
    for (uint32_t i = 0; i < list->count; i++) {
        const kiln_probes *v = list->volumes[i];
        pack_volume(w, 1 + (uint64_t)HEADER_TEXELS * i, v);
        if (!has_lights)
            continue;
        uint64_t header = headers + (uint64_t)LIGHT_HEADER_TEXELS * i;
        gpu_lights_pack(w, header,
                        &(gpu_lights){v->lights, v->light_count, v->grid.count, v->tree ? NULL : &v->light_index,
                                      v->anchors, v->anchors, v->anchor_count, v->anchor_count, add_light, v,
                                      record_texels(v)});
        pack_masks(w, header + 1, v);
    }
}

bool probe_texture_pack(const kiln_probes *const *volumes, uint32_t count, arena *memory, kiln_probe_texture *texture,
                        kiln_error *err) {
    return words_pack(pack, &(volume_list){volumes, count}, "the probes",
                      "use a wider spacing or a smaller budget, or load fewer cells", memory, texture, err);
}
