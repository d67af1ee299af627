#include "renderman/shade/texture_map.h"

#include "image/image.h"
#include "renderman/lanes.h"

#include <stdio.h>

static const char *const edge_names[] = {"periodic", "clamp", "black"};

static bool read_image(arena *memory, const char *path, image_float *decoded, kiln_error *err) {
    arena scratch = {0};
    byte_span bytes;
    bool ok = file_read(&scratch, path, (size_t)4 << 30, &bytes, err) &&
              image_decode_float(memory, bytes, path, decoded, err);
    arena_release(&scratch);
    return ok;
}

/* How much of texel `fine` lies under texel `coarse`, when `ratio` of the one make one of the other. */
static float share_of(uint32_t fine, uint32_t coarse, float ratio) {
    return maxf(minf((float)(fine + 1), (float)(coarse + 1) * ratio) - maxf((float)fine, (float)coarse * ratio), 0) /
           ratio;
}

/* By area, so that an odd side keeps its mean and does not shift. */
static void halve(const texture_level *from, uint32_t width, uint32_t height, float *out) {
    float across = (float)from->width / (float)width, down = (float)from->height / (float)height;
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t row = 2 * y; row < MIN(2 * y + 3, from->height); row++) {
            float row_share = share_of(row, y, down), *texel = out + 4 * (size_t)y * width;
            for (uint32_t x = 0; row_share > 0 && x < width; x++, texel += 4)
                for (uint32_t column = 2 * x; column < MIN(2 * x + 3, from->width); column++) {
                    float share = row_share * share_of(column, x, across);
                    for (int c = 0; c < 4; c++)
                        texel[c] += share * from->rgba[4 * ((size_t)row * from->width + column) + c];
                }
        }
}

static void read_edges(const char *modes, texture_edge edges[2]) {
    const char *comma = strchr(modes, ',');
    for (int axis = 0; axis < 2; axis++)
        for (texture_edge edge = 0; edge < COUNT_OF(edge_names); edge++)
            if (strncmp(axis && comma ? comma + 1 : modes, edge_names[edge], strlen(edge_names[edge])) == 0)
                edges[axis] = edge;
}

static void *open_map(const sl_call *call, const char *name) {
    arena *memory = &shading_of(call)->memory;
    kiln_error *err = call->machine->err;
    const char *path = shading_find(call, name);
    texture_map *map = path ? ARENA_NEW(memory, texture_map, 1, err) : NULL;
    image_float decoded;
    if (!map || !read_image(memory, path, &decoded, err))
        return NULL;
    for (size_t i = 0; i < 4 * (size_t)decoded.width * decoded.height; i++)
        decoded.rgba[i] = isfinite(decoded.rgba[i]) ? decoded.rgba[i] : 0;
    *map = (texture_map){decoded.channels, .level_count = 1, .levels = {{decoded.width, decoded.height, decoded.rgba}}};
    read_edges(decoded.wrap_modes, map->edges);
    for (const texture_level *last = map->levels; last->width > 1 || last->height > 1; last++) {
        uint32_t width = MAX(last->width / 2, 1), height = MAX(last->height / 2, 1);
        float *texels = ARENA_NEW(memory, float, 4 * (size_t)width * height, err);
        if (!texels)
            return NULL;
        halve(last, width, height, texels);
        map->levels[map->level_count++] = (texture_level){width, height, texels};
    }
    return map;
}

const texture_map *texture_map_open(const sl_call *call, const char *name) {
    return shading_resource(call, RESOURCE_TEXTURE, name, open_map);
}

/* The two texels either side of a coordinate, and their weights. */
typedef struct texel_pair {
    uint32_t index[2];
    float weight[2];
} texel_pair;

static inline texel_pair pair_at(float at, uint32_t size, texture_edge edge) {
    float inside = saturate(edge == EDGE_PERIODIC ? at - lane_floor(at) : at);
    float x = inside * (float)size - 0.5f, first = lane_floor(x), shown = edge != EDGE_BLACK || at == inside;
    bool before_start = first < 0, past_end = first + 1 >= (float)size, wraps = edge == EDGE_PERIODIC;
    return (texel_pair){{before_start ? (wraps ? size - 1 : 0) : (uint32_t)first,
                         past_end ? (wraps ? 0 : size - 1) : (uint32_t)(first + 1)},
                        {shown * (1 - (x - first)), shown * (x - first)}};
}

static inline void add_bilinear(const texture_level *level, const texture_edge edges[2], vec2 at, float weight,
                                float *restrict rgba) {
    texel_pair x = pair_at(at.x, level->width, edges[0]), y = pair_at(at.y, level->height, edges[1]);
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++) {
            const float *texel = level->rgba + 4 * ((size_t)y.index[row] * level->width + x.index[column]);
            for (int c = 0; c < 4; c++)
                rgba[c] += weight * y.weight[row] * x.weight[column] * texel[c];
        }
}

/* A long rectangle is covered by several square lookups along it, each from the two levels nearest its size. */
VECTOR_CLONES static void sample_with(const texture_map *map, const texture_edge edges[2], vec2 at, vec2 size,
                                      float rgba[4]) {
    enum { MOST_STEPS = 8 };
    float across = clampf(size.x, 0, 2) * (float)map->levels->width,
          down = clampf(size.y, 0, 2) * (float)map->levels->height;
    float longer = maxf(maxf(across, down), 1),
          steps = clampf(nearest_integer(longer / maxf(minf(across, down), 1)), 1, MOST_STEPS);
    float level = clampf(lane_log2(longer / steps), 0, (float)(map->level_count - 1));
    uint32_t finer = (uint32_t)level;
    float coarse_share = level - (float)finer;
    memset(rgba, 0, 4 * sizeof *rgba);
    for (int i = 0; i < (int)steps; i++) {
        float offset = ((float)i + 0.5f) / steps - 0.5f;
        vec2 place =
            across > down ? v2(at.x + offset * minf(size.x, 2), at.y) : v2(at.x, at.y + offset * clampf(size.y, 0, 2));
        add_bilinear(&map->levels[finer], edges, place, (1 - coarse_share) / steps, rgba);
        if (coarse_share > 0)
            add_bilinear(&map->levels[finer + 1], edges, place, coarse_share / steps, rgba);
    }
}

void texture_map_sample(const texture_map *map, vec2 at, vec2 size, float rgba[4]) {
    sample_with(map, map->edges, at, size, rgba);
}

void texture_map_toward(const texture_map *map, vec3 direction, float angle, float rgba[4]) {
    static const texture_edge edges[] = {EDGE_PERIODIC, EDGE_CLAMP};
    vec3 d = v3_unit(direction);
    float from_axis = sqrtf(d.x * d.x + d.y * d.y);
    vec2 at = v2(lane_atan2(d.y, d.x) / (2 * PI_F), lane_atan2(from_axis, d.z) / PI_F);
    sample_with(map, edges, at, v2(minf(angle / (2 * PI_F * maxf(from_axis, 1e-6f)), 1), angle / PI_F), rgba);
}

static bool fits_sixteen_bits(const image_float *source) {
    for (size_t i = 0; i < 4 * (size_t)source->width * source->height; i++)
        if (!(fabsf(source->rgba[i] - roundf(saturate(source->rgba[i]) * 65535) / 65535) < 1e-7f))
            return false;
    return true;
}

bool texture_map_make(const char *source, const char *target, const texture_edge edges[2], kiln_error *err) {
    arena scratch = {0};
    image_float decoded;
    bool ok = read_image(&scratch, source, &decoded, err);
    if (ok) {
        char modes[32];
        snprintf(modes, sizeof modes, "%s,%s", edge_names[edges[0]], edge_names[edges[1]]);
        image_pixels pixels = {decoded.width,    decoded.height,
                               decoded.channels, fits_sixteen_bits(&decoded) ? IMAGE_U16 : IMAGE_FLOAT,
                               decoded.rgba,     .wrap_modes = modes};
        uint8_t *out = (uint8_t *)decoded.rgba; /* packed in place, behind what is read */
        for (size_t i = 0; i < (size_t)decoded.width * decoded.height; i++)
            for (uint32_t c = 0; c < decoded.channels; c++) {
                float value = decoded.rgba[4 * i + (decoded.channels == 2 && c == 1 ? 3 : c)];
                uint16_t code = (uint16_t)roundf(saturate(value) * 65535);
                out = pixels.sample == IMAGE_U16 ? put_bytes(out, &code, sizeof code)
                                                 : put_bytes(out, &value, sizeof value);
            }
        byte_span file;
        ok = image_encode_tiff(&scratch, &pixels, &file, err) && file_write(target, file.data, file.size, err);
    }
    arena_release(&scratch);
    return ok;
}
