#include "artifact/light_file.h"

#include "base/clipping.h"
#include "base/vec3_array.h"
#include "texel/block_code.h"

#define LIGHTS_FORMAT "sparse_lights_le_v1"
enum { LOBE_HALVES = 18, HARMONIC_HALVES = 27, PROBES_AT_ONCE = 256, CODED_AT_ONCE = 32 << 10 };
_Static_assert((int)CODED_TEXELS == (int)KILN_TILE_TEXELS, "a block is coded whole");

typedef struct lights_header {
    char magic[8];
    uint32_t light_count, directional;
} lights_header;

static lights_header header_for(const light_layout *layout, uint32_t count) {
    return (lights_header){{'K', 'I', 'L', 'N', 'L', 'I', 'T', '1'}, count, layout->directional};
}

static size_t probe_halves(const light_layout *layout) {
    return LOBE_HALVES + (layout->directional ? HARMONIC_HALVES : 0);
}
static uint32_t block_width(const light_layout *layout) {
    return layout->kind == BLOCK_TILE ? KILN_TILE_SIDE : KILN_TILE_TEXELS;
}

/* A probe's harmonics are dimmed together, which keeps their shape. */
static uint16_t *encode_probe(const kiln_light *light, uint32_t block, bool harmonics, uint16_t *out) {
    for (int face = 0; face < 6; face++, out += 3)
        halves_from_rgb(v3_max(v3_from(light->lobes[block].rgb[face]), v3_all(0)), out);
    float largest = 0;
    for (int k = 0; harmonics && k < 9; k++)
        largest = maxf(v3_largest(v3_abs(v3_from(light->harmonics[block].rgb[k]))), largest);
    for (int k = 0; harmonics && k < HARMONIC_HALVES; k++)
        *out++ = half_from_float(light->harmonics[block].rgb[k / 3][k % 3] * dimming_to(largest, HALF_MAX));
    return out;
}

static bool write_probes(store_stream *stream, const kiln_light *light, bool harmonics, kiln_error *err) {
    uint16_t halves[PROBES_AT_ONCE * (LOBE_HALVES + HARMONIC_HALVES)];
    for (uint32_t block = 0; block < light->block_count;) {
        uint16_t *end = halves;
        for (int i = 0; i < PROBES_AT_ONCE && block < light->block_count; i++)
            end = encode_probe(light, block++, harmonics, end);
        if (!store_append(stream, halves, (size_t)(end - halves) * sizeof *halves, err))
            return false;
    }
    return true;
}

static bool write_texels(store_stream *stream, const light_layout *layout, const kiln_light *light, uint64_t *bytes,
                         kiln_error *err) {
    uint8_t coded[CODED_AT_ONCE];
    block_model model = {0};
    for (size_t first = 0, end = (size_t)light->block_count * KILN_TILE_TEXELS; first < end;) {
        size_t size = 0;
        for (; first < end && size + MOST_CODED_BYTES <= sizeof coded; first += KILN_TILE_TEXELS)
            size += block_encode(&model, block_width(layout), light->texels + first,
                                 layout->directional ? (const int8_t *)(light->directions + 3 * first) : NULL,
                                 coded + size);
        *bytes += size;
        if (!store_append(stream, coded, size, err))
            return false;
    }
    return true;
}

/* `bytes` counts what follows the blocks' numbers. */
static bool write_light(store_stream *stream, const light_layout *layout, const kiln_light *light, uint64_t *bytes,
                        kiln_error *err) {
    size_t count = light->block_count;
    *bytes = layout->kind == BLOCK_PROBE ? count * probe_halves(layout) * sizeof(uint16_t) : 0;
    return !count || (store_append(stream, light->blocks, count * sizeof *light->blocks, err) &&
                      (layout->kind == BLOCK_PROBE ? write_probes(stream, light, layout->directional, err)
                                                   : write_texels(stream, layout, light, bytes, err)));
}

bool lights_write(store_draft *draft, const light_layout *layout, const kiln_light *lights, uint32_t count,
                  json_t **root, kiln_error *err) {
    if (!count)
        return true;
    if (count > KILN_MOST_LIGHTS)
        return fail(err, KILN_BAD_INPUT, "an artifact holds at most %d switchable lights", KILN_MOST_LIGHTS);
    uint64_t bytes[KILN_MOST_LIGHTS];
    lights_header header = header_for(layout, count);
    store_stream *stream = store_open(draft, LIGHTS_FILE, err);
    bool ok = stream && store_append(stream, &header, sizeof header, err);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = write_light(stream, layout, &lights[i], &bytes[i], err);
    file_entry file;
    if (!ok || !store_close(stream, &file, err))
        return false;
    json_t *list = json_array();
    for (const kiln_light *light = lights; light < lights + count; light++)
        list =
            json_appended(list, json_pack("{s:s, s:o, s:I, s:I}", "name", light->name, "scales",
                                          json_floats(light->scales, layout->anchor_count), "blocks",
                                          (json_int_t)light->block_count, "bytes", (json_int_t)bytes[light - lights]));
    *root = json_extended(
        *root, "lights",
        json_pack("{s:s, s:o, s:o}", "format", LIGHTS_FORMAT, "file", json_file_entry(&file), "list", list));
    return true;
}

const float *field_scales(manifest_field f, uint32_t anchor_count, arena *memory) {
    float *scales = manifest_reserve(f.owner, memory, field_count(f, anchor_count, anchor_count), sizeof *scales);
    for (uint32_t i = 0; !f.owner->failed && i < anchor_count; i++)
        if ((scales[i] = field_f32(field_item(f, i))) < 0)
            field_refuse(field_item(f, i), "a scale cannot be negative");
    return f.owner->failed ? NULL : scales;
}

void field_light(manifest_field f, uint32_t anchor_count, arena *memory, kiln_light *lights, uint32_t place) {
    manifest_field name = field_get(f, "name");
    kiln_light *light = &lights[place];
    light->name = field_text_copy(name, memory);
    if (light->name && (!*light->name || kiln_light_find(lights, place, light->name) >= 0))
        field_refuse(name, "expected a name that is not empty, and that no other light has");
    light->scales = field_scales(field_get(f, "scales"), anchor_count, memory);
}

/* So that a small file cannot ask for much memory. */
static uint64_t field_light_bytes(manifest_field f, const light_layout *layout, uint64_t blocks) {
    bool is_coded = layout->kind != BLOCK_PROBE;
    uint64_t bytes = field_u64(f),
             least = blocks * (is_coded ? LEAST_CODED_BYTES : probe_halves(layout) * sizeof(uint16_t));
    if (bytes < least || bytes > (is_coded ? blocks * MOST_CODED_BYTES : least))
        field_refuse(f, "%llu blocks cannot take %llu bytes", (unsigned long long)blocks, (unsigned long long)bytes);
    return f.owner->failed ? 0 : bytes;
}

/* Fills each light's `bytes`, and returns all that they take of the file. */
static uint64_t read_list(manifest_field list, const light_layout *layout, arena *memory, kiln_light *lights,
                          uint64_t *bytes, uint32_t count) {
    uint64_t total = 0;
    for (uint32_t i = 0; !list.owner->failed && i < count; i++) {
        manifest_field item = field_item(list, i);
        field_light(item, layout->anchor_count, memory, lights, i);
        lights[i].block_count = field_u32(field_get(item, "blocks"), 0, layout->block_count);
        bytes[i] = field_light_bytes(field_get(item, "bytes"), layout, lights[i].block_count);
        total += lights[i].block_count * sizeof(uint32_t) + bytes[i];
    }
    return total;
}

static const char *read_probes(listed_file *file, const light_layout *layout, arena *memory, kiln_light *light) {
    size_t count = light->block_count;
    kiln_probe_lobes *lobes = manifest_reserve(file->owner, memory, count, sizeof *lobes);
    kiln_probe_harmonics *harmonics =
        layout->directional ? manifest_reserve(file->owner, memory, count, sizeof *harmonics) : NULL;
    light->lobes = lobes, light->harmonics = harmonics;
    size_t stride = probe_halves(layout);
    uint16_t batch[PROBES_AT_ONCE * (LOBE_HALVES + HARMONIC_HALVES)];
    for (size_t i = 0; i < count && !file->owner->failed; i++) {
        if (i % PROBES_AT_ONCE == 0 &&
            !listed_read(file, batch, MIN(count - i, (size_t)PROBES_AT_ONCE) * stride * sizeof *batch))
            break;
        const uint16_t *halves = batch + i % PROBES_AT_ONCE * stride;
        if (!halves_are_sound(halves, LOBE_HALVES, false))
            return "a lobe that is negative or not finite";
        if (!halves_are_sound(halves + LOBE_HALVES, stride - LOBE_HALVES, true))
            return "a coefficient that is not finite";
        for (int k = 0; k < LOBE_HALVES; k++)
            lobes[i].rgb[k / 3][k % 3] = half_to_float(halves[k]);
        for (int k = 0; harmonics && k < HARMONIC_HALVES; k++)
            harmonics[i].rgb[k / 3][k % 3] = half_to_float(halves[LOBE_HALVES + k]);
    }
    return NULL;
}

static bool is_dark_past_end(const light_layout *layout, uint32_t block, const uint32_t *texels) {
    uint32_t columns = KILN_TILE_SIDE, count = layout->extent - block * KILN_TILE_TEXELS;
    if (layout->kind == BLOCK_TILE) {
        uint32_t across = tiles_across(layout->extent);
        columns = layout->extent - block % across * KILN_TILE_SIDE;
        count = (layout->extent - block / across % across * KILN_TILE_SIDE) * KILN_TILE_SIDE;
    }
    for (uint32_t i = 0; (columns < KILN_TILE_SIDE || count < KILN_TILE_TEXELS) && i < KILN_TILE_TEXELS; i++)
        if (texels[i] && (i % KILN_TILE_SIDE >= columns || i >= count))
            return false;
    return true;
}

static const char *decode_texels(manifest *m, const light_layout *layout, byte_span coded, arena *memory,
                                 kiln_light *light) {
    size_t count = (size_t)light->block_count * KILN_TILE_TEXELS;
    uint32_t *texels = manifest_reserve(m, memory, count, sizeof *texels);
    int8_t *directions = layout->directional ? manifest_reserve(m, memory, count, DIRECTION_BYTES) : NULL;
    light->texels = texels, light->directions = (const void *)directions;
    block_model model = {0};
    for (size_t first = 0; !m->failed && first < count; first += KILN_TILE_TEXELS) {
        size_t used = block_decode(&model, block_width(layout), coded.data, coded.size, texels + first,
                                   directions ? directions + first * DIRECTION_BYTES : NULL);
        if (!used)
            return "a block that cannot be decoded";
        if (!is_dark_past_end(layout, light->blocks[first / KILN_TILE_TEXELS], texels + first))
            return "light past the end of an image";
        coded.data += used, coded.size -= used;
    }
    return coded.size ? "bytes after its last block" : NULL;
}

/* Returns what is wrong with the light, or NULL. */
static const char *read_light(listed_file *file, const light_layout *layout, size_t bytes, arena *memory,
                              kiln_light *light) {
    size_t count = light->block_count;
    const uint32_t *blocks = light->blocks = listed_read_array(file, count, sizeof *blocks, memory);
    if (!blocks)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (blocks[i] >= layout->block_count || (i && blocks[i] <= blocks[i - 1]))
            return "a block that is out of order, or that the artifact does not have";
    if (layout->kind == BLOCK_PROBE)
        return read_probes(file, layout, memory, light);
    arena passing = {0};
    byte_span coded = {listed_read_array(file, bytes, 1, &passing), bytes};
    const char *fault = coded.data ? decode_texels(file->owner, layout, coded, memory, light) : NULL;
    arena_release(&passing);
    return fault;
}

kiln_light *lights_read(manifest *m, const light_layout *layout, bool keep, arena *memory, uint32_t *count) {
    manifest_field listing = manifest_get(m, "lights");
    *count = 0;
    if (!field_present(listing))
        return NULL;
    field_expect(field_get(listing, "format"), LIGHTS_FORMAT);
    manifest_field list = field_get(listing, "list");
    *count = field_count(list, 1, KILN_MOST_LIGHTS);
    kiln_light *lights = manifest_reserve(m, memory, *count + 1, sizeof *lights);
    lights_header wanted = header_for(layout, *count), found;
    uint64_t bytes[KILN_MOST_LIGHTS] = {0},
             total = sizeof wanted + read_list(list, layout, memory, lights, bytes, *count);
    file_entry entry = field_file_named(field_get(listing, "file"), total, LIGHTS_FILE);
    listed_file file;
    if (listed_open(&file, m, &entry) && listed_read(&file, &found, sizeof found) &&
        memcmp(&found, &wanted, sizeof found) != 0)
        manifest_refuse(m, entry.name, "its header is not that of %u lights of this artifact", *count);
    for (uint32_t i = 0; !m->failed && i < *count; i++) {
        arena passing = {0};
        kiln_light unkept = lights[i];
        const char *fault = read_light(&file, layout, bytes[i], keep ? memory : &passing, keep ? &lights[i] : &unkept);
        if (fault)
            manifest_refuse(m, entry.name, "the light \"%s\" has %s", lights[i].name, fault);
        arena_release(&passing);
    }
    return listed_close(&file) ? lights : NULL;
}
