#include "image/bc/bc7_pack.h"

#include <stdbool.h>
#include <string.h>

typedef struct bit_writer {
    uint64_t halves[2];
    uint32_t count;
} bit_writer;

static inline void put(bit_writer *out, uint64_t value, uint32_t bits) {
    if (out->count < 64) {
        out->halves[0] |= value << out->count;
        out->halves[1] |= value >> 1 >> (63 - out->count);
    } else {
        out->halves[1] |= value << (out->count - 64);
    }
    out->count += bits;
}

/* Bit i moves to bit 4i. */
static uint64_t spread_to_nibbles(uint64_t bits) {
    bits = (bits | bits << 24) & 0x000000ff000000ffu;
    bits = (bits | bits << 12) & 0x000f000f000f000fu;
    bits = (bits | bits << 6) & 0x0303030303030303u;
    return (bits | bits << 3) & 0x1111111111111111u;
}

/* Turns a subset's line around if its anchor's index has the top bit, which the format does not store. */
static inline void orient(uint32_t ends[2], uint64_t *indices, uint32_t bits, uint32_t members, uint32_t anchor) {
    uint64_t turn = 0 - (*indices >> (4 * anchor + bits - 1) & 1);
    uint32_t change = (ends[0] ^ ends[1]) & (uint32_t)turn;
    ends[0] ^= change;
    ends[1] ^= change;
    *indices ^= spread_to_nibbles(members) * ((1u << bits) - 1) & turn;
}

static inline void put_indices(bit_writer *out, uint64_t nibbles, uint32_t bits, uint32_t anchors) {
    uint64_t packed = (nibbles & 0x0f0f0f0f0f0f0f0fu) | (nibbles & 0xf0f0f0f0f0f0f0f0u) >> (4 - bits);
    packed = (packed & 0x00ff00ff00ff00ffu) | (packed & 0xff00ff00ff00ff00u) >> (8 - 2 * bits);
    packed = (packed & 0x0000ffff0000ffffu) | (packed & 0xffff0000ffff0000u) >> (16 - 4 * bits);
    packed = (packed & 0x00000000ffffffffu) | (packed & 0xffffffff00000000u) >> (32 - 8 * bits);
    uint32_t dropped = 0;
    for (; anchors; anchors &= anchors - 1) {
        uint64_t below = ((uint64_t)1 << (((uint32_t)__builtin_ctz(anchors) + 1) * bits - ++dropped)) - 1;
        packed = (packed & below) | (packed >> 1 & ~below);
    }
    put(out, packed, 16 * bits - dropped);
}

static inline void put_channel(bit_writer *out, const uint32_t ends[2], uint32_t channel, uint32_t bits) {
    for (int e = 0; e < 2; e++)
        put(out, (ends[e] >> 8 * channel & 0xff) >> (8 - bits), bits);
}

static const uint32_t WHITE_ENDS[2] = {0xff, 0xff};

static void put_split(bit_writer *out, bc7_choice *c, bc7_mode mode) {
    bool exchanged = c->method == METHOD_4_FINE_PAIR;
    const uint32_t bits[2] = {mode.index_bits, mode.second_index_bits};
    for (uint32_t set = 0; set < 2; set++)
        orient(c->ends[set], &c->indices[set], bits[set ^ exchanged], 0xffff, 0);
    put(out, c->variant + 1u, 2);
    put(out, exchanged, bits[0] != bits[1]);
    for (uint32_t channel = 0; channel < 3; channel++)
        if (channel == c->variant)
            put_channel(out, WHITE_ENDS, 0, mode.color_bits);
        else
            put_channel(out, c->ends[0], (channel + 2 - c->variant) % 3, mode.color_bits);
    put_channel(out, c->ends[1], 0, mode.alpha_bits);
    for (uint32_t set = 0; set < 2; set++)
        put_indices(out, c->indices[set ^ exchanged], bits[set], 1);
}

static void put_partitioned(bit_writer *out, bc7_choice *c, bc7_mode mode) {
    bc7_partition partition = bc7_partition_of(mode.subsets, c->variant);
    orient(c->ends[0], c->indices, mode.index_bits, 0xffff ^ partition.members[0] ^ partition.members[1], 0);
    for (uint32_t s = 1; s < mode.subsets; s++)
        orient(c->ends[s], c->indices, mode.index_bits, partition.members[s - 1], partition.anchors[s - 1]);
    put(out, c->variant, mode.partition_bits);
    for (uint32_t channel = 0; channel < 3; channel++)
        for (uint32_t s = 0; s < mode.subsets; s++)
            put_channel(out, c->ends[s], channel, mode.color_bits);
    if (mode.alpha_bits)
        put_channel(out, WHITE_ENDS, 0, mode.alpha_bits);
    uint32_t parities = mode.parity == BC7_PARITY_EACH ? 2 : mode.parity == BC7_PARITY_SHARED;
    for (uint32_t s = 0; s < mode.subsets; s++)
        for (uint32_t e = 0; e < parities; e++)
            put(out, c->ends[s][e] >> (7 - mode.color_bits) & 1, 1);
    put_indices(out, c->indices[0], mode.index_bits, bc7_anchors(partition));
}

void bc7_pack(const bc7_choice *choice, uint8_t *block) {
    bc7_choice oriented = *choice;
    uint32_t number = bc7_method_mode(choice->method);
    bit_writer out = {0};
    put(&out, 1u << number, number + 1);
    if (BC7_MODES[number].second_index_bits)
        put_split(&out, &oriented, BC7_MODES[number]);
    else
        put_partitioned(&out, &oriented, BC7_MODES[number]);
    memcpy(block, out.halves, 16);
}

/* Mode 5's ends skip every other byte, but a third of the way from one neighbour to the next rounds to the rest. */
void bc7_pack_solid(uint32_t rgba, uint8_t *block) {
    bit_writer out = {0};
    put(&out, 1u << 5, 8);
    for (uint32_t channel = 0; channel < 3; channel++) {
        uint32_t value = rgba >> 8 * channel & 0xff, first = value / 2, reached = bc7_expand(first, 7);
        put(&out, first | (first + (value > reached) - (value < reached)) << 7, 14);
    }
    put(&out, 0xffff, 16);
    put_indices(&out, 0x1111111111111111u, 2, 1);
    memcpy(block, out.halves, 16);
}
