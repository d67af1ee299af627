#include "artifact/plate.h"

#include <stdio.h>

enum { SCHEMA_VERSION = 1 };

const char *const PLATE_LAYER_NAMES[PLATE_LAYER_COUNT + 1] = {"depth", "normal", "id", "color", "sun", "transfer"};
static const char *const FORMATS[PLATE_LAYER_COUNT] = {"r16-inverse", "oct16", "r16", "rgb9e5", "rgb9e5", "rgb9e5"};
static const char FLOAT_DEPTH[] = "r32f";

static const char *format_of(const plate_layers *layers, plate_layer layer) {
    return layer == PLATE_DEPTH && layers->float_depth ? FLOAT_DEPTH : FORMATS[layer];
}

uint32_t plate_texel_bytes(const plate_layers *layers, plate_layer layer) {
    return layer == PLATE_ID || (layer == PLATE_DEPTH && !layers->float_depth) ? 2 : 4;
}

uint64_t plate_bytes(const plate_layers *layers, uint64_t texels, bool per_anchor) {
    uint64_t bytes = 0;
    for (plate_layer layer = 0; layer < PLATE_LAYER_COUNT; layer++)
        if (layers->has[layer] && plate_layer_is_per_anchor(layer) == per_anchor)
            bytes += texels * plate_texel_bytes(layers, layer);
    return bytes;
}

void plate_file_name(plate_layer layer, uint32_t anchor, char name[32]) {
    if (plate_layer_is_per_anchor(layer))
        snprintf(name, 32, "%s-%03u.bin", PLATE_LAYER_NAMES[layer], anchor);
    else
        snprintf(name, 32, "%s.bin", PLATE_LAYER_NAMES[layer]);
}

/* Takes over both, and gives NULL if either is NULL. */
static json_t *with_item(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with_member(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *json_point(const double p[3]) { return json_pack("[fff]", p[0], p[1], p[2]); }

static json_t *json_camera(const kiln_plate_camera *c) {
    return json_pack("{so so so so so so so}", "origin", json_point(c->origin), "forward", json_floats(c->forward, 3),
                     "right", json_floats(c->right, 3), "up", json_floats(c->up, 3), "shift", json_floats(c->shift, 2),
                     "near", json_f32(c->near_plane), "far", json_f32(c->far_plane));
}

static json_t *json_suns(const kiln_plate *plate) {
    json_t *suns = json_array();
    for (const kiln_plate_sun *sun = plate->suns; sun < plate->suns + plate->anchor_count; sun++)
        suns = with_item(suns, json_pack("{so so so}", "direction", json_floats(sun->direction, 3), "color",
                                         json_floats(sun->color, 3), "intensity", json_f32(sun->intensity)));
    return suns;
}

static json_t *json_layers(const plate_layers *layers) {
    json_t *formats = json_object();
    for (plate_layer layer = 0; layer < PLATE_LAYER_COUNT; layer++)
        if (layers->has[layer])
            formats = with_member(formats, PLATE_LAYER_NAMES[layer], json_string(format_of(layers, layer)));
    return formats;
}

static json_t *json_sampling(const plate_sampling *s) {
    return json_pack("{so sI sI so sI}", "threshold", json_f32(s->threshold), "min_samples", (json_int_t)s->min_samples,
                     "max_samples", (json_int_t)s->max_samples, "growth", json_f32(s->growth), "seed",
                     (json_int_t)s->seed);
}

/* One set of paths makes every layer of every anchor, so they all have the same record. */
static json_t *json_samples(const plate_record *record) {
    json_t *rounds = json_array(), *anchors = json_array();
    for (const plate_round *round = record->rounds; round < record->rounds + record->round_count; round++)
        rounds = with_item(rounds, json_pack("[II]", (json_int_t)round->samples, (json_int_t)round->running));
    json_t *pass = json_pack("{so sI so}", "mean", json_f32((float)record->mean_samples), "max",
                             (json_int_t)record->rounds[record->round_count - 1].samples, "rounds", rounds);
    for (uint32_t i = 0; i < record->plate.anchor_count; i++) {
        json_t *anchor = json_pack("{so}", "hour", json_f32(record->plate.anchors[i]));
        for (plate_layer layer = PLATE_COLOR; layer < PLATE_LAYER_COUNT; layer++)
            anchor = with_member(anchor, PLATE_LAYER_NAMES[layer],
                                 record->layers.has[layer] ? json_incref(pass) : json_null());
        anchors = with_item(anchors, anchor);
    }
    json_decref(pass);
    return anchors;
}

static json_t *json_ids(const kiln_plate *plate) {
    json_t *ids = json_array();
    for (uint32_t i = 0; i < plate->object_count; i++)
        ids = with_item(ids,
                        json_pack("{sI ss}", "id", (json_int_t)plate->objects[i].id, "object", plate->objects[i].name));
    return ids;
}

static json_t *json_files(const plate_record *record) {
    json_t *files = json_array();
    for (plate_layer layer = 0; layer < PLATE_LAYER_COUNT; layer++) {
        bool per_anchor = plate_layer_is_per_anchor(layer);
        for (uint32_t i = 0; record->layers.has[layer] && i < (per_anchor ? record->plate.anchor_count : 1); i++) {
            const file_entry *file = &record->files[layer * record->plate.anchor_count + i];
            files =
                with_item(files, json_pack("{ss ss so sI ss}", "name", file->name, "layer", PLATE_LAYER_NAMES[layer],
                                           "anchor", per_anchor ? json_integer(i) : json_null(), "bytes",
                                           (json_int_t)file->bytes, "sha256", file->sha256.hex));
        }
    }
    return files;
}

json_t *plate_manifest(const plate_record *record) {
    const kiln_plate *p = &record->plate;
    // clang-format off
    return json_pack("{si ss ss ss ss? ss s[ii] so so si si so so s{so so} so so so so sb so so so}",
        "schema_version", SCHEMA_VERSION, "format", "plate", "engine", kiln_version(),
        "key", p->key, "caller_key", p->caller_key, "view", p->view,
        "size", (int)p->frame_width, (int)p->frame_height, "overscan", json_f32(p->overscan), "scale", json_f32(p->scale),
        "width", (int)p->width, "height", (int)p->height,
        "camera", json_camera(&p->camera), "depth_near", json_f32(p->depth_near),
        "bounds", "min", json_point(p->min), "max", json_point(p->max),
        "anchors", json_floats(p->anchors, p->anchor_count), "suns", json_suns(p),
        "layers", json_layers(&record->layers),
        "sampling", json_sampling(&record->sampling), "denoised", record->denoised, "samples", json_samples(record),
        "ids", json_ids(p), "files", json_files(record));
    // clang-format on
}

typedef struct opened_plate {
    kiln_plate plate;
    arena memory;
} opened_plate;

static void read_point(manifest_field f, double point[3]) {
    for (uint32_t i = 0, count = field_count(f, 3, 3); i < count; i++)
        point[i] = field_f64(field_item(f, i));
}

static float read_positive(manifest_field f) {
    float value = field_f32(f);
    if (!isnormal(value) || value < 0)
        field_refuse(f, "expected a number above 0");
    return value;
}

static const char *read_text(manifest_field f, arena *memory) {
    const char *text = arena_text(memory, field_text(f), f.owner->err);
    f.owner->failed |= !text;
    return text;
}

static void *read_array(manifest *m, arena *memory, size_t count, size_t size) {
    void *array = m->failed ? NULL : arena_alloc(memory, count, size, m->err);
    m->failed |= !array;
    return array;
}

static void read_camera(manifest_field f, kiln_plate_camera *camera) {
    read_point(field_get(f, "origin"), camera->origin);
    const char *const names[] = {"forward", "right", "up"};
    float *const axes[] = {camera->forward, camera->right, camera->up};
    for (int i = 0; i < 3; i++)
        if (field_floats(field_get(f, names[i]), 3, axes[i]) && !axes[i][0] && !axes[i][1] && !axes[i][2])
            field_refuse(field_get(f, names[i]), "may not be zero");
    field_floats(field_get(f, "shift"), 2, camera->shift);
    camera->near_plane = field_f32(field_get(f, "near"));
    camera->far_plane = field_f32(field_get(f, "far"));
}

static void read_view(manifest *m, kiln_plate *plate, arena *memory) {
    field_u32(manifest_get(m, "schema_version"), SCHEMA_VERSION, SCHEMA_VERSION);
    field_expect(manifest_get(m, "format"), "plate");
    plate->view = read_text(manifest_get(m, "view"), memory);
    plate->key = read_text(manifest_get(m, "key"), memory);
    if (field_present(manifest_get(m, "caller_key")))
        plate->caller_key = read_text(manifest_get(m, "caller_key"), memory);
    manifest_field size = manifest_get(m, "size"), bounds = manifest_get(m, "bounds");
    field_count(size, 2, 2);
    plate->frame_width = field_u32(field_item(size, 0), 1, PLATE_LONGEST_SIDE);
    plate->frame_height = field_u32(field_item(size, 1), 1, PLATE_LONGEST_SIDE);
    plate->width = field_u32(manifest_get(m, "width"), 1, PLATE_LONGEST_SIDE);
    plate->height = field_u32(manifest_get(m, "height"), 1, PLATE_LONGEST_SIDE);
    plate->overscan = field_f32(manifest_get(m, "overscan"));
    plate->scale = read_positive(manifest_get(m, "scale"));
    plate->depth_near = read_positive(manifest_get(m, "depth_near"));
    read_camera(manifest_get(m, "camera"), &plate->camera);
    read_point(field_get(bounds, "min"), plate->min);
    read_point(field_get(bounds, "max"), plate->max);
}

static void read_suns(manifest *m, kiln_plate *plate, arena *memory) {
    plate->anchors = field_anchors(manifest_get(m, "anchors"), memory, &plate->anchor_count);
    manifest_field list = manifest_get(m, "suns");
    uint32_t count = field_count(list, plate->anchor_count, plate->anchor_count);
    kiln_plate_sun *suns = read_array(m, memory, count, sizeof *suns);
    for (uint32_t i = 0; suns && i < count; i++) {
        manifest_field sun = field_item(list, i);
        field_floats(field_get(sun, "direction"), 3, suns[i].direction);
        field_floats(field_get(sun, "color"), 3, suns[i].color);
        suns[i].intensity = field_f32(field_get(sun, "intensity"));
    }
    plate->suns = suns;
}

static void read_objects(manifest *m, kiln_plate *plate, arena *memory) {
    manifest_field list = manifest_get(m, "ids");
    plate->object_count = field_count(list, 0, UINT32_MAX);
    kiln_plate_object *objects = read_array(m, memory, plate->object_count, sizeof *objects);
    for (uint32_t i = 0; !m->failed && i < plate->object_count; i++) {
        manifest_field object = field_item(list, i);
        objects[i].id = field_u32(field_get(object, "id"), 0, UINT32_MAX);
        objects[i].name = read_text(field_get(object, "object"), memory);
    }
    plate->objects = objects;
}

static plate_layers read_layers(manifest *m) {
    manifest_field formats = manifest_get(m, "layers");
    plate_layers layers = {.float_depth = strcmp(field_text(field_get(formats, "depth")), FLOAT_DEPTH) == 0};
    for (plate_layer layer = 0; layer < PLATE_LAYER_COUNT; layer++) {
        manifest_field format = field_get(formats, PLATE_LAYER_NAMES[layer]);
        layers.has[layer] = layer == PLATE_COLOR || field_present(format);
        if (layers.has[layer])
            field_expect(format, format_of(&layers, layer));
    }
    if (layers.has[PLATE_TRANSFER] && !(layers.has[PLATE_SUN] && layers.has[PLATE_NORMAL]))
        field_refuse(formats, "transfer needs sun and normal");
    return layers;
}

/* Fills files[layer * anchor_count + anchor]. A file of no declared layer is checked, and otherwise passed over. */
static void find_files(manifest *m, const kiln_plate *plate, const plate_layers *layers, file_entry *files) {
    manifest_field list = manifest_get(m, "files");
    for (uint32_t i = 0, count = field_count(list, 0, UINT32_MAX); !m->failed && i < count; i++) {
        manifest_field item = field_item(list, i);
        const char *name = field_text(field_get(item, "layer"));
        plate_layer layer = 0;
        while (layer < PLATE_LAYER_COUNT && strcmp(PLATE_LAYER_NAMES[layer], name) != 0)
            layer++;
        if (layer == PLATE_LAYER_COUNT || !layers->has[layer]) {
            file_entry other = field_file(item);
            manifest_check(m, &other);
            continue;
        }
        uint32_t anchor =
            plate_layer_is_per_anchor(layer) ? field_u32(field_get(item, "anchor"), 0, plate->anchor_count - 1) : 0;
        file_entry *file = &files[(size_t)layer * plate->anchor_count + anchor];
        if (file->name[0])
            field_refuse(item, "%s is listed twice", file->name);
        char expected[32];
        plate_file_name(layer, anchor, expected);
        uint64_t bytes = (uint64_t)plate->width * plate->height * plate_texel_bytes(layers, layer);
        *file = field_file_named(item, bytes, "%s", expected);
    }
}

static void attach(kiln_plate *plate, kiln_plate_anchor *light, const plate_layers *layers, plate_layer layer,
                   const void *texels) {
    if (layer == PLATE_DEPTH && layers->float_depth)
        plate->depth = texels;
    else if (layer == PLATE_DEPTH)
        plate->inverse_depth = texels;
    else if (layer == PLATE_NORMAL)
        plate->normal = texels;
    else if (layer == PLATE_ID)
        plate->id = texels;
    else
        *(layer == PLATE_COLOR ? &light->color : layer == PLATE_SUN ? &light->sun : &light->transfer) = texels;
}

static bool read_plate(manifest *m, kiln_plate *plate, arena *memory, bool keep_texels) {
    read_view(m, plate, memory);
    read_suns(m, plate, memory);
    read_objects(m, plate, memory);
    plate_layers layers = read_layers(m);
    file_entry *files = read_array(m, memory, (size_t)PLATE_LAYER_COUNT * plate->anchor_count, sizeof *files);
    kiln_plate_anchor *light = read_array(m, memory, plate->anchor_count, sizeof *light);
    plate->light = light;
    find_files(m, plate, &layers, files);
    for (plate_layer layer = 0; layer < PLATE_LAYER_COUNT; layer++) {
        uint32_t count = !layers.has[layer] ? 0 : plate_layer_is_per_anchor(layer) ? plate->anchor_count : 1;
        for (uint32_t anchor = 0; !m->failed && anchor < count; anchor++) {
            const file_entry *file = &files[(size_t)layer * plate->anchor_count + anchor];
            char name[32];
            plate_file_name(layer, anchor, name);
            if (!file->name[0])
                field_refuse(manifest_get(m, "files"), "missing plate file %s", name);
            else if (keep_texels)
                attach(plate, &light[anchor], &layers, layer, manifest_load(m, file, memory));
            else
                manifest_check(m, file);
        }
    }
    return !m->failed;
}

kiln_plate *kiln_plate_open(const kiln_source *source, kiln_error *err) {
    arena memory = {0};
    opened_plate *opened = ARENA_NEW(&memory, opened_plate, 1, err);
    if (!opened)
        return NULL;
    manifest m;
    if (manifest_open(&m, source, err))
        read_plate(&m, &opened->plate, &memory, true);
    if (!manifest_close(&m)) {
        arena_release(&memory);
        return NULL;
    }
    opened->memory = memory;
    return &opened->plate;
}

void kiln_plate_free(kiln_plate *plate) {
    if (plate)
        arena_release(&((opened_plate *)plate)->memory);
}

bool plate_has_float_depth(const char *folder, bool *float_depth, kiln_error *err) {
    manifest m;
    if (manifest_open(&m, &(kiln_source){.folder = folder}, err))
        *float_depth = read_layers(&m).float_depth;
    return manifest_close(&m);
}

static bool verify_plate(manifest *m) {
    arena scratch = {0};
    bool ok = read_plate(m, &(kiln_plate){0}, &scratch, false);
    arena_release(&scratch);
    return ok;
}

const artifact_kind plate_kind = {
    .name = "plate",
    .format = "plate",
    .key_field = "key",
    .files = {"depth.bin", "normal.bin", "id.bin", "color-#.bin", "sun-#.bin", "transfer-#.bin"},
    .replaces_when_stale = true,
    .verify = verify_plate,
};
