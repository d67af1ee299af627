#include "import/meshopt_codec.h"

#include "base/vec3.h"

#include <string.h>

enum { GROUP = 16, MOST_BLOCK_ELEMENTS = 256, MOST_BLOCK_BYTES = 8192, LEAST_TAIL_BYTES = 24, CHANNEL_BYTES = 4 };
enum control { CONTROL_NARROW, CONTROL_WIDE, CONTROL_ZEROS, CONTROL_LITERAL };
enum channel_mode { DELTAS_OF_8_BITS, DELTAS_OF_16_BITS, XOR_OF_32_BITS };

typedef struct reader {
    const uint8_t *at, *end;
} reader;

/* NULL past the end. */
static const uint8_t *take(reader *r, size_t size) {
    if (size > (size_t)(r->end - r->at))
        return NULL;
    r->at += size;
    return r->at - size;
}

static uint32_t two_bits(const uint8_t *packed, size_t index) { return packed[index / 4] >> index % 4 * 2 & 3; }

static bool read_bytes(reader *r, size_t count, uint8_t *deltas) {
    const uint8_t *bytes = take(r, count);
    return bytes && memcpy(deltas, bytes, count);
}

/* A delta of all ones stands for a whole byte, which follows the group. */
static bool read_group(reader *r, uint32_t bits, uint8_t *deltas) {
    if (bits == 8)
        return read_bytes(r, GROUP, deltas);
    const uint8_t *packed = take(r, GROUP * bits / 8);
    uint32_t sentinel = (1u << bits) - 1;
    for (uint32_t i = 0; packed && bits && i < GROUP; i++) {
        uint32_t place = i * bits % 8;
        deltas[i] = packed[i * bits / 8] >> (bits == 1 ? place : 8 - bits - place) & sentinel;
        if (deltas[i] == sentinel && !read_bytes(r, 1, &deltas[i]))
            return false;
    }
    return packed != NULL;
}

/* One byte of each element of a block. `deltas` starts as zeros, and has room for whole groups. */
static bool read_deltas(reader *r, uint32_t control, size_t count, uint8_t *deltas) {
    static const uint8_t BITS[][4] = {[CONTROL_NARROW] = {0, 1, 2, 4}, [CONTROL_WIDE] = {1, 2, 4, 8}};
    if (control == CONTROL_ZEROS)
        return true;
    if (control == CONTROL_LITERAL)
        return read_bytes(r, count, deltas);
    size_t groups = (count + GROUP - 1) / GROUP;
    const uint8_t *header = take(r, (groups + 3) / 4);
    bool ok = header != NULL;
    for (size_t group = 0; ok && group < groups; group++)
        ok = read_group(r, BITS[control][two_bits(header, group)], deltas + group * GROUP);
    return ok;
}

/* Adds zigzag deltas to the lanes of a word, with no carry between them. */
static uint32_t add_lanes(uint32_t word, uint32_t zigzag, uint32_t lane_bits) {
    uint32_t lane = (1u << lane_bits) - 1, lowest = UINT32_MAX / lane, highest = lowest << (lane_bits - 1);
    uint32_t deltas = (zigzag >> 1 & ~highest) ^ (zigzag & lowest) * lane;
    return ((word & ~highest) + (deltas & ~highest)) ^ ((word ^ deltas) & highest);
}

/* Four bytes of each element of a block, from those of the element before it. */
static bool read_channel(reader *r, uint8_t controls, uint32_t mode, const uint8_t *previous, uint8_t *elements,
                         size_t count, size_t stride) {
    uint8_t deltas[CHANNEL_BYTES][MOST_BLOCK_ELEMENTS] = {0};
    for (size_t byte = 0; byte < CHANNEL_BYTES; byte++)
        if (!read_deltas(r, two_bits(&controls, byte), count, deltas[byte]))
            return false;
    uint32_t word, rotation = mode >> 4;
    memcpy(&word, previous, sizeof word);
    for (size_t i = 0; i < count; i++) {
        uint32_t delta = deltas[0][i] | deltas[1][i] << 8 | deltas[2][i] << 16 | (uint32_t)deltas[3][i] << 24;
        word = mode == DELTAS_OF_8_BITS    ? add_lanes(word, delta, 8)
               : mode == DELTAS_OF_16_BITS ? add_lanes(word, delta, 16)
                                           : word ^ (delta >> rotation | delta << (32 - rotation) % 32);
        memcpy(elements + i * stride, &word, sizeof word);
    }
    return true;
}

bool meshopt_attributes_v1(uint8_t *elements, size_t count, size_t stride, const uint8_t *stream, size_t size) {
    size_t channels = stride / CHANNEL_BYTES, tail = MAX(stride + channels, LEAST_TAIL_BYTES);
    if (size <= tail)
        return false;
    const uint8_t *modes = stream + size - channels, *previous = modes - stride;
    for (size_t c = 0; c < channels; c++)
        if (modes[c] > DELTAS_OF_16_BITS && (modes[c] & 15) != XOR_OF_32_BITS)
            return false;
    reader r = {stream + 1, stream + size - tail};
    size_t full_block = MIN(MOST_BLOCK_BYTES / stride / GROUP * GROUP, MOST_BLOCK_ELEMENTS);
    for (size_t first = 0; first < count; first += full_block) {
        size_t block = MIN(full_block, count - first);
        uint8_t *start = elements + first * stride;
        const uint8_t *controls = take(&r, channels);
        for (size_t c = 0, at = 0; c < channels; c++, at += CHANNEL_BYTES)
            if (!controls || !read_channel(&r, controls[c], modes[c], previous + at, start + at, block, stride))
                return false;
        previous = start + (block - 1) * stride;
    }
    return r.at == r.end;
}

/* The highest bit of alpha marks how many bits the components have. Colours out of their range are clamped. */
static void color_from_ycocg(int32_t color[4], int32_t most) {
    int32_t half = most / 2 + 1, one = 1;
    while (one < color[3])
        one = 2 * one + 1;
    int32_t y = color[0], co = (color[1] ^ half) - half, cg = (color[2] ^ half) - half, alpha = color[3] & one / 2;
    const int32_t rgba[] = {y + co - cg, y + cg, y - co - cg, 2 * alpha + alpha % 2};
    for (int c = 0; c < 4; c++)
        color[c] = (int32_t)(saturate((float)rgba[c] / (float)one) * (float)most + 0.5f);
}

void meshopt_color_filter(void *elements, size_t count, size_t stride) {
    uint8_t *bytes = elements;
    uint16_t *shorts = elements;
    for (size_t at = 0; at < 4 * count; at += 4) {
        int32_t color[4];
        for (size_t c = 0; c < 4; c++)
            color[c] = stride == 4 ? bytes[at + c] : shorts[at + c];
        color_from_ycocg(color, stride == 4 ? UINT8_MAX : UINT16_MAX);
        for (size_t c = 0; c < 4; c++)
            if (stride == 4)
                bytes[at + c] = (uint8_t)color[c];
            else
                shorts[at + c] = (uint16_t)color[c];
    }
}
