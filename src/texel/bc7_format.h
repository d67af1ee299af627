/* The fixed tables of BC7, as the Khronos Data Format Specification defines them. Texels count row by row. */
#pragma once

#include <stdint.h>

/* The extra low bit that all channels of an endpoint, or of both endpoints of a subset, have in common. */
enum bc7_parity { BC7_PARITY_NONE, BC7_PARITY_SHARED, BC7_PARITY_EACH };

typedef struct bc7_mode {
    uint8_t subsets, partition_bits;
    uint8_t color_bits, alpha_bits; /* without the parity bit */
    uint8_t parity, index_bits;
    /* Not 0 where one channel has indices of its own. Two rotation bits then say which, and where the two index sizes
     * differ one more bit exchanges them. */
    uint8_t second_index_bits;
} bc7_mode;

/* Both arrays are for the second and third subsets. The first has the other texels, and texel 0 as its anchor. */
typedef struct bc7_partition {
    uint16_t members[2]; /* a bit for each texel */
    uint8_t anchors[2];  /* the texel whose index is stored without its top bit, which is 0 */
} bc7_partition;

extern const bc7_mode BC7_MODES[8];
bc7_partition bc7_partition_of(uint32_t subsets, uint32_t number);

static inline uint32_t bc7_subset_of(bc7_partition partition, uint32_t texel) {
    return (partition.members[0] >> texel & 1) + 2 * (partition.members[1] >> texel & 1);
}

/* A bit for each anchor texel. */
static inline uint32_t bc7_anchors(bc7_partition partition) {
    return 1u | 1u << partition.anchors[0] | 1u << partition.anchors[1];
}

/* An endpoint's channel of `bits` bits, as a byte. */
static inline uint32_t bc7_expand(uint32_t code, uint32_t bits) { return code << (8 - bits) | code >> (2 * bits - 8); }

/* The second endpoint's share in 64ths: index / (2^bits - 1), rounded. */
static inline uint32_t bc7_weight(uint32_t index, uint32_t bits) {
    return bits == 2 ? index * 21 + index / 2 : bits == 3 ? index * 9 + index / 4 : index * 4 + (index + 2) / 4;
}

static inline uint32_t bc7_blend(uint32_t first, uint32_t second, uint32_t weight) {
    return ((64 - weight) * first + weight * second + 32) >> 6;
}
