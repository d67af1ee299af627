#include "artifact/prop.h"

#include "artifact/label.h"
#include "base/half.h"

#include <stdio.h>

#define FORMAT "radiance_rgba16f_geometry_normal_xyz_depth_f32_le_v1"
#define COLOR_SPACE "linear_rec709_radiance"
#define COORDINATES "right_handed_y_up_octahedral_full_or_upper_hemisphere"

enum { LEAST_FRAME_TEXELS = 8, TEXELS_AT_ONCE = 4096 };

typedef struct owned_prop {
    kiln_prop prop;
    arena memory;
} owned_prop;

struct prop_writer {
    arena memory;
    const store_target *target;
    const kiln_prop *prop;
    store_draft *draft;
    store_stream **streams;
};

/* File 0 is the geometry, and the anchors' radiance follows. */
static size_t texel_bytes(uint32_t file) { return file == 0 ? sizeof(kiln_prop_geometry) : 4 * sizeof(uint16_t); }

static const char *file_name(uint32_t file, char name[static 32]) {
    if (file == 0)
        return "geometry.bin";
    snprintf(name, 32, "radiance-%03u.bin", file - 1);
    return name;
}

uint64_t prop_file_bytes(uint32_t atlas_size, uint32_t anchor_count) {
    return (uint64_t)atlas_size * atlas_size * (texel_bytes(0) + anchor_count * texel_bytes(1));
}

bool prop_atlas_check(uint32_t frames_per_side, uint32_t atlas_size, kiln_error *err) {
    uint32_t frame = atlas_size / frames_per_side;
    if (frame < LEAST_FRAME_TEXELS)
        return fail(err, KILN_BAD_INPUT, "%u frames of at least %d texels need an atlas_size of %u or more, not %u",
                    frames_per_side, LEAST_FRAME_TEXELS, frames_per_side * LEAST_FRAME_TEXELS, atlas_size);
    if (atlas_size % frames_per_side)
        return fail(err, KILN_BAD_INPUT, "atlas_size %u does not divide into %u frames; try %u", atlas_size,
                    frames_per_side, frame * frames_per_side);
    return true;
}

prop_writer *prop_writer_begin(const store_target *target, const kiln_prop *prop, kiln_error *err) {
    arena memory = {0};
    prop_writer *writer = ARENA_NEW(&memory, prop_writer, 1, err);
    if (!writer)
        return NULL;
    *writer = (prop_writer){.memory = memory, .target = target, .prop = prop};
    writer->streams = ARENA_NEW(&writer->memory, store_stream *, prop->anchor_count + 1, err);
    writer->draft = writer->streams ? store_begin(target, err) : NULL;
    bool ok = writer->draft != NULL;
    for (uint32_t file = 0; ok && file <= prop->anchor_count; file++) {
        char name[32];
        writer->streams[file] = store_open(writer->draft, file_name(file, name), err);
        ok = writer->streams[file] != NULL;
    }
    if (!ok)
        prop_writer_abandon(writer);
    return ok ? writer : NULL;
}

bool prop_writer_add(prop_writer *writer, uint32_t file, const void *texels, size_t count, kiln_error *err) {
    return store_append(writer->streams[file], texels, count * texel_bytes(file), err);
}

static json_t *describe(const kiln_prop *prop, const digest *key, json_t *files) {
    // clang-format off
    return json_pack("{s:i, s:s, s:s, s:I, s:I, s:b, s:{s:o, s:o}, s:o, s:I, s:I, s:s, s:s, s:s, s:o}",
        "schema_version", 1,
        "name", prop->name,
        "scene_hash", key->hex,
        "frames_per_side", (json_int_t)prop->layout.frames_per_side,
        "atlas_size", (json_int_t)prop->layout.atlas_size,
        "hemisphere", prop->layout.hemisphere,
        "bounds", "center", json_floats(prop->layout.center, 3), "radius", json_f32(prop->layout.radius),
        "anchors", json_floats(prop->anchors, prop->anchor_count),
        "sample_count", (json_int_t)prop->sample_count,
        "seed", (json_int_t)prop->seed,
        "format", FORMAT,
        "color_space", COLOR_SPACE,
        "coordinates", COORDINATES,
        "files", files);
    // clang-format on
}

bool prop_writer_commit(prop_writer *writer, kiln_error *err) {
    json_t *files = json_array();
    for (uint32_t file = 0; file <= writer->prop->anchor_count; file++) {
        file_entry entry;
        if (!store_close(writer->streams[file], &entry, err)) {
            json_decref(files);
            prop_writer_abandon(writer);
            return false;
        }
        files = json_appended(files, json_file_entry(&entry));
    }
    bool ok = store_commit(writer->draft, describe(writer->prop, &writer->target->key, files), err);
    arena_release(&writer->memory);
    return ok;
}

void prop_writer_abandon(prop_writer *writer) {
    if (!writer)
        return;
    store_abandon(writer->draft);
    arena_release(&writer->memory);
}

static void read_layout(manifest *m, kiln_prop_layout *layout) {
    manifest_field bounds = manifest_get(m, "bounds"), size = manifest_get(m, "atlas_size");
    field_floats(field_get(bounds, "center"), 3, layout->center);
    layout->radius = field_f32(field_get(bounds, "radius"));
    if (layout->radius <= 0)
        field_refuse(field_get(bounds, "radius"), "must be above 0");
    layout->hemisphere = field_bool(manifest_get(m, "hemisphere"));
    layout->frames_per_side = field_u32(manifest_get(m, "frames_per_side"), LEAST_PROP_FRAMES, MOST_PROP_FRAMES);
    layout->atlas_size = field_u32(size, LEAST_PROP_ATLAS, MOST_PROP_ATLAS);
    kiln_error fault;
    if (!m->failed && !prop_atlas_check(layout->frames_per_side, layout->atlas_size, &fault))
        field_refuse(size, "%s", fault.message);
}

static bool read_fields(manifest *m, kiln_prop *prop, arena *memory) {
    field_expect(manifest_get(m, "format"), FORMAT);
    field_u32(manifest_get(m, "schema_version"), 1, 1);
    field_digest(manifest_get(m, "scene_hash"));
    field_expect(manifest_get(m, "color_space"), COLOR_SPACE);
    field_expect(manifest_get(m, "coordinates"), COORDINATES);
    prop->name = field_label(manifest_get(m, "name"), memory);
    read_layout(m, &prop->layout);
    prop->anchors = field_anchors(manifest_get(m, "anchors"), memory, &prop->anchor_count);
    prop->sample_count = field_u32(manifest_get(m, "sample_count"), 1, UINT32_MAX);
    prop->seed = field_u32(manifest_get(m, "seed"), 0, UINT32_MAX);
    field_count(manifest_get(m, "files"), prop->anchor_count + 1, prop->anchor_count + 1);
    return !m->failed;
}

static file_entry entry_of(manifest *m, const kiln_prop *prop, uint32_t file) {
    char name[32];
    uint64_t bytes = (uint64_t)prop->layout.atlas_size * prop->layout.atlas_size * texel_bytes(file);
    return field_file_named(field_item(manifest_get(m, "files"), file), bytes, "%s", file_name(file, name));
}

static bool geometry_is_sound(const kiln_prop_geometry *texels, size_t count) {
    bool sound = true;
    for (size_t i = 0; i < count; i++)
        sound &= v3_length(v3_from(texels[i].normal)) < 2 && !isnan(texels[i].distance);
    return sound;
}

/* pfx writes infinity for light past the largest half. */
static bool clip_radiance(uint16_t *halves, size_t count) {
    for (size_t i = 0; i < count; i++)
        halves[i] -= halves[i] == HALF_INFINITY;
    return halves_are_sound(halves, count, false);
}

/* Checks a file. With `memory` it is also kept there, and returned. */
static void *read_texels(manifest *m, const kiln_prop *prop, uint32_t file, arena *memory) {
    file_entry entry = entry_of(m, prop, file);
    listed_file opened;
    uint8_t *kept = NULL;
    if (listed_open(&opened, m, &entry) && memory) {
        kept = arena_alloc(memory, entry.bytes, 1, m->err);
        m->failed |= !kept;
    }
    _Alignas(16) uint8_t passing[TEXELS_AT_ONCE * sizeof(kiln_prop_geometry)];
    bool sound = true;
    for (size_t at = 0; !m->failed && at < entry.bytes; at += sizeof passing) {
        size_t size = MIN(entry.bytes - at, sizeof passing);
        void *piece = kept ? kept + at : passing;
        if (listed_read(&opened, piece, size))
            sound &=
                file ? clip_radiance(piece, size / sizeof(uint16_t)) : geometry_is_sound(piece, size / texel_bytes(0));
    }
    if (listed_close(&opened) && !sound)
        manifest_refuse(m, entry.name,
                        file ? "a texel is negative or not a number"
                             : "a normal is too long, or a distance is not a number");
    return kept;
}

static bool verify(manifest *m) {
    arena memory = {0};
    kiln_prop prop = {0};
    read_fields(m, &prop, &memory);
    for (uint32_t file = 0; !m->failed && file <= prop.anchor_count; file++)
        read_texels(m, &prop, file, NULL);
    arena_release(&memory);
    return !m->failed;
}

const artifact_kind prop_kind = {.name = "prop",
                                 .format = "radiance_rgba16f_geometry_",
                                 .key_field = "scene_hash",
                                 .files = {"geometry.bin", "radiance-#.bin"},
                                 .verify = verify};

static bool load_texels(manifest *m, kiln_prop *prop, arena *memory) {
    prop->geometry = read_texels(m, prop, 0, memory);
    const uint16_t **radiance = ARENA_NEW(memory, const uint16_t *, prop->anchor_count, m->err);
    for (uint32_t i = 0; radiance && i < prop->anchor_count; i++)
        radiance[i] = read_texels(m, prop, i + 1, memory);
    prop->radiance = radiance;
    return radiance != NULL;
}

kiln_prop *kiln_prop_open(const kiln_source *source, kiln_error *err) {
    arena memory = {0};
    manifest m;
    owned_prop *owned = manifest_open(&m, source, err) ? ARENA_NEW(&memory, owned_prop, 1, err) : NULL;
    bool ok = owned && read_fields(&m, &owned->prop, &memory) && load_texels(&m, &owned->prop, &memory);
    if (!manifest_close(&m) || !ok) {
        arena_release(&memory);
        return NULL;
    }
    owned->memory = memory;
    return &owned->prop;
}

void kiln_prop_free(kiln_prop *prop) {
    if (prop)
        arena_release(&((owned_prop *)prop)->memory);
}
