#include "artifact/index.h"
#include "artifact/light_index.h"
#include "artifact/lobe_harmonics.h"
#include "artifact/open_blocks.h"
#include "artifact/probe_format.h"
#include "artifact/probe_tree.h"

enum { BYTES_AT_ONCE = 32 << 10, HALF_LARGEST = 0x7bff, HALF_ONE_HALF = 0x3800 };

typedef struct probe_reader {
    manifest *manifest;
    arena *memory;
    bool keep; /* otherwise the files are only checked, in constant memory */
    kiln_probes *volume;
    stored_cell **cells;
} probe_reader;

/* Where a file's records go; all NULL when they are only checked. */
typedef struct destination {
    kiln_probe_lobes *lobes;
    kiln_probe *probes;
    kiln_probe_harmonics *harmonics;
} destination;

/* Returns what is wrong with a record, or NULL. */
typedef const char *record_reader(const kiln_probes *volume, const uint8_t *bytes, size_t index, destination to);

static void *reserve(probe_reader *r, size_t count, size_t size) {
    return r->keep ? manifest_reserve(r->manifest, r->memory, count, size) : NULL;
}

static bool same_floats(const float a[3], const float b[3]) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; }

static bool read_header(listed_file *file, const char *magic, uint32_t version, const kiln_probe_grid *grid) {
    probe_header found, wanted = probe_header_of(magic, version, grid);
    const char *name = file->entry.name;
    if (!listed_read(file, &found, sizeof found))
        return false;
    if (memcmp(found.magic, wanted.magic, sizeof found.magic) != 0)
        return manifest_refuse(file->owner, name, "the file does not begin with %s", magic);
    if (found.version != version)
        return manifest_refuse(file->owner, name, "the file is of version %u, not %u", found.version, version);
    if (memcmp(found.dims, wanted.dims, sizeof found.dims) != 0 || !same_floats(found.min, wanted.min) ||
        !same_floats(found.max, wanted.max) || found.spacing != wanted.spacing)
        return manifest_refuse(file->owner, name, "the file's grid is not the manifest's");
    return memcmp(found.zeros, wanted.zeros, sizeof found.zeros) == 0 ||
           manifest_refuse(file->owner, name, "the header's last 12 bytes are not zero");
}

static void read_records(const probe_reader *r, listed_file *file, size_t record_bytes, record_reader *read,
                         destination to) {
    uint8_t bytes[BYTES_AT_ONCE];
    size_t count = r->volume->grid.count, at_once = sizeof bytes / record_bytes;
    for (size_t first = 0; first < count; first += at_once) {
        size_t batch = MIN(count - first, at_once);
        if (!listed_read(file, bytes, batch * record_bytes))
            return;
        for (size_t i = 0; i < batch; i++) {
            const char *fault = read(r->volume, bytes + i * record_bytes, first + i, to);
            if (fault)
                manifest_refuse(r->manifest, file->entry.name, "probe %zu has %s", first + i, fault);
        }
    }
}

typedef uint16_t halves8 __attribute__((vector_size(16)));

/* Whether any of the eight halves at `bytes` is above `most` once masked. A negative zero is never. */
static inline bool exceeds(const void *bytes, halves8 mask, uint16_t most) {
    halves8 halves;
    memcpy(&halves, bytes, sizeof halves);
    halves8 above = (halves8)(((halves & mask) > most) & (halves != (uint16_t)HALF_SIGN));
    uint64_t words[2];
    memcpy(words, &above, sizeof words);
    return words[0] | words[1];
}

static const halves8 WHOLE = {0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff, 0xffff};

/* With its sign bit, a negative half counts as above every finite one. */
static const char *fault_of(const uint8_t bytes[sizeof(probe_record)]) {
    const halves8 colors = {0xffff, 0xffff, 0xffff, 0, 0xffff, 0xffff, 0xffff, 0};
    const halves8 offsets = {0, 0, 0, 0, 0x7fff, 0x7fff, 0x7fff, 0};
    if (exceeds(bytes, colors, HALF_LARGEST) || exceeds(bytes + 16, colors, HALF_LARGEST) ||
        exceeds(bytes + 32, colors, HALF_LARGEST))
        return "a lobe that is negative or not finite";
    if (exceeds(bytes + 48, WHOLE, HALF_LARGEST) || exceeds(bytes + 56, WHOLE, HALF_LARGEST))
        return "a distance that is negative or not finite";
    return exceeds(bytes + 64, offsets, HALF_ONE_HALF) ? "an offset of more than half the spacing" : NULL;
}

static kiln_probe decode_geometry(const probe_geometry *g, float distance_unit) {
    kiln_probe probe = {.enabled = probe_enabled(g), .backfaces = g->flags >> PROBE_BACKFACE_SHIFT};
    for (int axis = 0; axis < 3; axis++)
        probe.offset[axis] = half_to_float(g->offset[axis]);
    for (int face = 0; face < 6; face++) {
        probe.mean_distance[face] = half_to_float(g->mean_distance[face]) / distance_unit;
        probe.mean_square_distance[face] = half_to_float(g->mean_square_distance[face]);
    }
    return probe;
}

static const char *read_probe(const kiln_probes *volume, const uint8_t *bytes, size_t index, destination to) {
    probe_record record = {.geometry.flags = PROBE_ENABLED};
    if (volume->schema == 1)
        memcpy(&record, bytes, PROBE_RECORD_BYTES_1);
    else
        memcpy(&record, bytes, sizeof record);
    for (int k = 0; to.lobes && k < 18; k++)
        to.lobes[index].rgb[k / 3][k % 3] = half_to_float(record.lobes[k / 3][k % 3]);
    if (to.probes)
        to.probes[index] = decode_geometry(&record.geometry, volume->schema == 1 ? volume->grid.spacing : 1);
    return fault_of(volume->schema == 1 ? (const uint8_t *)&record : bytes);
}

static const char *read_harmonic(const kiln_probes *volume, const uint8_t *bytes, size_t index, destination to) {
    (void)volume;
    harmonics_record record;
    memcpy(&record, bytes, sizeof record);
    for (int k = 0; to.harmonics && k < 27; k++)
        to.harmonics[index].rgb[k / 3][k % 3] = half_to_float(record.rgb[k / 3][k % 3]);
    for (size_t at = 0; at < sizeof record; at += sizeof(halves8))
        if (exceeds(bytes + MIN(at, sizeof record - sizeof(halves8)), WHOLE >> 1, HALF_LARGEST))
            return "a coefficient that is not finite";
    return NULL;
}

static const char *read_map_number(const kiln_probes *volume, const uint8_t *bytes, size_t index, destination to) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    if (to.probes)
        to.probes[index].distance_map = number;
    return number < volume->distance_map_count ? NULL : "a distance map that the file does not hold";
}

static uint32_t record_version(const kiln_probes *volume) { return MIN(volume->schema, (uint32_t)PROBE_PLAIN_SCHEMA); }

static size_t record_bytes(const kiln_probes *volume) {
    return volume->schema == 1 ? PROBE_RECORD_BYTES_1 : sizeof(probe_record);
}

static uint64_t file_bytes(const kiln_probes *volume, size_t per_probe) {
    return sizeof(probe_header) + (uint64_t)volume->grid.count * per_probe;
}

/* Returns the probes, which are taken from the first anchor: geometry is the same at every hour. Memory is reserved
 * only once a file has shown that it is as long as the manifest says. */
static kiln_probe *read_anchors(probe_reader *r, manifest_field files) {
    kiln_probes *v = r->volume;
    kiln_probe *probes = NULL;
    kiln_probe_lobes *lobes = NULL;
    for (uint32_t i = 0; i < field_count(files, v->anchor_count, v->anchor_count); i++) {
        file_entry entry = field_file_named(field_item(files, i), file_bytes(v, record_bytes(v)), PROBE_FILE, i);
        listed_file file;
        if (listed_open(&file, r->manifest, &entry) && i == 0) {
            v->probes = probes = reserve(r, v->grid.count, sizeof *probes);
            v->lobes = lobes = reserve(r, (size_t)v->anchor_count * v->grid.count, sizeof *lobes);
        }
        destination to = {.lobes = lobes ? lobes + (size_t)i * v->grid.count : NULL, .probes = i ? NULL : probes};
        if (read_header(&file, PROBE_MAGIC, record_version(v), &v->grid))
            read_records(r, &file, record_bytes(v), read_probe, to);
        listed_close(&file);
    }
    return probes;
}

static void read_emitters(probe_reader *r, manifest_field emitters) {
    kiln_probes *v = r->volume;
    v->emitter_scales = field_scales(field_get(emitters, "scales"), v->anchor_count, r->memory);
    v->emitters_direct = field_bool(field_get(emitters, "direct"));
    file_entry entry = field_file_named(field_get(emitters, "file"), file_bytes(v, record_bytes(v)), EMITTERS_FILE);
    destination to = {.lobes = reserve(r, v->grid.count, sizeof *to.lobes)};
    v->emitter_lobes = to.lobes;
    listed_file file;
    if (listed_open(&file, r->manifest, &entry) && read_header(&file, PROBE_MAGIC, record_version(v), &v->grid))
        read_records(r, &file, record_bytes(v), read_probe, to);
    listed_close(&file);
}

static void read_harmonics(probe_reader *r, manifest_field listing) {
    kiln_probes *v = r->volume;
    field_expect(field_get(listing, "format"), HARMONICS_FORMAT);
    manifest_field files = field_get(listing, "files");
    kiln_probe_harmonics *harmonics = reserve(r, (size_t)v->anchor_count * v->grid.count, sizeof *harmonics);
    v->harmonics = harmonics;
    for (uint32_t i = 0; i < field_count(files, v->anchor_count, v->anchor_count); i++) {
        file_entry entry =
            field_file_named(field_item(files, i), file_bytes(v, sizeof(harmonics_record)), HARMONICS_FILE, i);
        destination to = {.harmonics = harmonics ? harmonics + (size_t)i * v->grid.count : NULL};
        listed_file file;
        if (listed_open(&file, r->manifest, &entry) && read_header(&file, HARMONICS_MAGIC, 1, &v->grid))
            read_records(r, &file, sizeof(harmonics_record), read_harmonic, to);
        listed_close(&file);
    }
}

static void read_distances(probe_reader *r, manifest_field listing, kiln_probe *probes) {
    kiln_probes *v = r->volume;
    field_expect(field_get(listing, "format"), DISTANCES_FORMAT);
    v->distance_map_count = field_u32(field_get(listing, "maps"), 1, UINT32_MAX);
    file_entry entry = field_file_named(field_get(listing, "file"),
                                        distances_bytes(v->grid.count, v->distance_map_count), DISTANCES_FILE);
    listed_file file;
    if (listed_open(&file, r->manifest, &entry) && read_header(&file, DISTANCES_MAGIC, 1, &v->grid)) {
        kiln_distance_map *maps = reserve(r, v->distance_map_count, sizeof *maps);
        v->distance_maps = maps;
        listed_read(&file, maps, v->distance_map_count * sizeof *maps);
        read_records(r, &file, sizeof(uint32_t), read_map_number, (destination){.probes = probes});
    }
    listed_close(&file);
}

static void read_grid(manifest *m, kiln_probe_grid *grid) {
    manifest_field bounds = manifest_get(m, "grid"), dimensions = manifest_get(m, "dimensions");
    vec3 min = field_vec3(field_get(bounds, "min")), max = field_vec3(field_get(bounds, "max"));
    kiln_error fault;
    if (!probe_grid_make(min, max, field_f32(field_get(bounds, "spacing")), grid, &fault))
        field_refuse(bounds, "%s", fault.message);
    for (uint32_t axis = 0; axis < field_count(dimensions, 3, 3); axis++)
        field_u32(field_item(dimensions, axis), grid->dims[axis], grid->dims[axis]);
}

static void read_rounds(probe_reader *r, manifest_field listing) {
    kiln_probes *v = r->volume;
    kiln_probe_rounds *rounds = reserve(r, v->anchor_count, sizeof *rounds);
    v->rounds = rounds;
    for (uint32_t i = 0; i < field_count(listing, v->anchor_count, v->anchor_count); i++) {
        manifest_field counts = field_get(field_item(listing, i), "active");
        uint32_t enabled = field_u32(field_get(field_item(listing, i), "enabled"), 0, UINT32_MAX);
        uint32_t round_count = field_count(counts, 0, UINT32_MAX), *active = reserve(r, round_count, sizeof *active);
        for (uint32_t round = 0; round < round_count; round++) {
            uint32_t count = field_u32(field_item(counts, round), 0, UINT32_MAX);
            if (active)
                active[round] = count;
        }
        if (rounds)
            rounds[i] = (kiln_probe_rounds){enabled, round_count, active};
    }
}

/* `lights` has room for it, or is NULL. */
static void list_emitter_layer(probe_reader *r, kiln_light *lights) {
    kiln_probes *v = r->volume;
    lights = lights ? lights : reserve(r, 1, sizeof *lights);
    uint32_t *all = reserve(r, v->grid.count, sizeof *all);
    kiln_probe_harmonics *harmonics = v->harmonics ? reserve(r, v->grid.count, sizeof *harmonics) : NULL;
    if (!lights || !all)
        return;
    for (uint32_t i = 0; i < v->grid.count; i++) {
        all[i] = i;
        if (harmonics)
            harmonics[i] = harmonics_from_lobes(&v->emitter_lobes[i]);
    }
    lights[v->light_count++] = (kiln_light){"emitters",
                                            v->emitter_scales,
                                            v->grid.count,
                                            all,
                                            .lobes = v->emitter_lobes,
                                            .harmonics = harmonics,
                                            .is_emitter_layer = true};
    v->lights = lights;
}

static void read_lights(probe_reader *r) {
    manifest *m = r->manifest;
    kiln_probes *v = r->volume;
    v->direct_sun = v->schema == PROBE_SCHEMA_WITH_LIGHTS && field_bool(manifest_get(m, "direct_sun"));
    light_layout probes = {BLOCK_PROBE, v->grid.count, v->anchor_count,
                           .directional = field_present(manifest_get(m, "harmonics"))};
    kiln_light *lights = lights_read(m, &probes, r->keep, r->memory, &v->light_count);
    v->lights = lights;
    if (v->emitter_lobes)
        list_emitter_layer(r, lights);
    if (r->keep && !m->failed)
        m->failed = !light_index_build(v->lights, v->light_count, v->grid.count, r->memory, &v->light_index, m->err);
    shadow_masks shadows =
        shadow_masks_read(m, &(mask_layout){v->anchor_count, .bytes = v->grid.count}, r->keep, r->memory);
    v->mixed_count = shadows.mixed_count, v->mixed = shadows.mixed, v->shadow_masks = shadows.masks;
}

static bool read_volume(probe_reader *r) {
    manifest *m = r->manifest;
    kiln_probes *v = r->volume;
    const artifact_kind *kind = artifact_kind_of(m->root);
    if (kind && kind != &probes_kind)
        return manifest_refuse(m, MANIFEST_NAME, "this is a %s artifact, not a probe volume", kind->name);
    bool is_tree = field_u32(manifest_get(m, "schema_version"), 1, PROBE_TREE_SCHEMA) == PROBE_TREE_SCHEMA;
    v->schema = is_tree ? PROBE_TREE_SCHEMA : manifest_schema(m, 1, PROBE_SCHEMA_WITH_LIGHTS);
    field_expect(manifest_get(m, "format"), is_tree          ? PROBE_TREE_FORMAT
                                            : v->schema == 1 ? PROBE_FORMAT_1
                                                             : PROBE_FORMAT_2);
    field_expect(manifest_get(m, "color_space"), PROBE_COLOR_SPACE);
    field_expect(manifest_get(m, "coordinates"), PROBE_COORDINATES);
    field_text(manifest_get(m, "scene_hash"));
    v->anchors = field_anchors(manifest_get(m, "anchors"), r->memory, &v->anchor_count);
    v->sample_count = field_u32(manifest_get(m, "sample_count"), 1, UINT32_MAX);
    v->seed = field_u32(manifest_get(m, "seed"), 0, UINT32_MAX);
    if (is_tree)
        return (*r->cells = probe_tree_read_index(m, r->memory, v)) != NULL;
    read_grid(m, &v->grid);
    if (field_present(manifest_get(m, "rounds")))
        read_rounds(r, manifest_get(m, "rounds"));
    kiln_probe *probes = read_anchors(r, manifest_get(m, "files"));
    if (field_present(manifest_get(m, "emitters")))
        read_emitters(r, manifest_get(m, "emitters"));
    if (field_present(manifest_get(m, "harmonics")))
        read_harmonics(r, manifest_get(m, "harmonics"));
    if (field_present(manifest_get(m, "distances")))
        read_distances(r, manifest_get(m, "distances"), probes);
    read_lights(r);
    return !m->failed;
}

/* A bake folder stands for its only volume. */
static bool find_volume(const kiln_source *source, arena *memory, kiln_source *found, kiln_error *err) {
    *found = source ? *source : (kiln_source){0};
    return !found->folder || found->read || (found->folder = index_find_volume(memory, found->folder, err));
}

static kiln_probes *open_volume(const kiln_source *source, bool with_cells, kiln_error *err) {
    arena memory = {0};
    owned_probes *loaded = ARENA_NEW(&memory, owned_probes, 1, err);
    kiln_source found;
    if (!loaded || !find_volume(source, &memory, &found, err)) {
        arena_release(&memory);
        return NULL;
    }
    manifest m;
    kiln_probes *volume = &loaded->volume;
    if (manifest_open(&m, &found, err))
        read_volume(&(probe_reader){&m, &memory, true, volume, &loaded->cells});
    loaded->memory = memory;
    for (uint32_t i = 0; with_cells && loaded->cells && i < volume->tree->cell_count; i++)
        probe_cell_load(&m, volume, &loaded->cells[i]);
    if (!manifest_close(&m)) {
        kiln_probes_free(volume);
        return NULL;
    }
    if (volume->distance_maps)
        mark_open_blocks((kiln_probe *)volume->probes, volume->grid.count, volume->distance_maps);
    return volume;
}

kiln_probes *kiln_probes_open(const kiln_source *source, kiln_error *err) { return open_volume(source, true, err); }

kiln_probes *kiln_probes_open_index(const kiln_source *source, kiln_error *err) {
    return open_volume(source, false, err);
}

/* NULL if the volume has no such cell of its own. */
static stored_cell *cell_of(kiln_probes *volume, uint32_t cell) {
    stored_cell *cells = ((owned_probes *)volume)->cells;
    return cells && cell < volume->tree->cell_count ? &cells[cell] : NULL;
}

bool kiln_probes_load_cell(kiln_probes *volume, uint32_t cell, const kiln_source *source, kiln_error *err) {
    stored_cell *stored = cell_of(volume, cell);
    if (!stored)
        return fail(err, KILN_BAD_INPUT, "the volume has no cell %u to load; a dense or a folded one has none", cell);
    if (stored->cell->light)
        return true;
    arena scratch = {0};
    kiln_source found;
    bool ok = find_volume(source, &scratch, &found, err);
    if (ok) {
        manifest m;
        ok = manifest_open_files(&m, &found, err) && probe_cell_load(&m, volume, stored);
        manifest_close(&m);
    }
    arena_release(&scratch);
    return ok;
}

void kiln_probes_drop_cell(kiln_probes *volume, uint32_t cell) {
    if (cell_of(volume, cell))
        probe_cell_drop(cell_of(volume, cell));
}

void kiln_probes_free(kiln_probes *volume) {
    if (!volume)
        return;
    for (uint32_t i = 0; cell_of(volume, i); i++)
        kiln_probes_drop_cell(volume, i);
    arena_release(&((owned_probes *)volume)->memory);
}

static bool verify_probes(manifest *m) {
    arena scratch = {0};
    kiln_probes volume = {0};
    stored_cell *cells = NULL;
    read_volume(&(probe_reader){m, &scratch, false, &volume, &cells});
    for (uint32_t i = 0; cells && i < volume.tree->cell_count && probe_cell_load(m, &volume, &cells[i]); i++)
        probe_cell_drop(&cells[i]);
    arena_release(&scratch);
    return !m->failed;
}

const artifact_kind probes_kind = {.name = "probes",
                                   .format = "ambient_cube_",
                                   .other_format = "probe_tree_",
                                   .key_field = "scene_hash",
                                   .files = {"probe-#.bin", "harmonics-#.bin", EMITTERS_FILE, DISTANCES_FILE,
                                             LIGHTS_FILE, SHADOW_MASKS_FILE, TREE_INDEX_FILE, "cell-#.bin"},
                                   .shares_folder = true,
                                   .verify = verify_probes};
