#include "texel/bc7_format.h"

const bc7_mode BC7_MODES[8] = {
    {.subsets = 3, .partition_bits = 4, .color_bits = 4, .parity = BC7_PARITY_EACH, .index_bits = 3},
    {.subsets = 2, .partition_bits = 6, .color_bits = 6, .parity = BC7_PARITY_SHARED, .index_bits = 3},
    {.subsets = 3, .partition_bits = 6, .color_bits = 5, .index_bits = 2},
    {.subsets = 2, .partition_bits = 6, .color_bits = 7, .parity = BC7_PARITY_EACH, .index_bits = 2},
    {.subsets = 1, .color_bits = 5, .alpha_bits = 6, .index_bits = 2, .second_index_bits = 3},
    {.subsets = 1, .color_bits = 7, .alpha_bits = 8, .index_bits = 2, .second_index_bits = 2},
    {.subsets = 1, .color_bits = 7, .alpha_bits = 7, .parity = BC7_PARITY_EACH, .index_bits = 4},
    {.subsets = 2, .partition_bits = 6, .color_bits = 5, .alpha_bits = 5, .parity = BC7_PARITY_EACH, .index_bits = 2}};

static const bc7_partition TWO_SUBSETS[64] = {
    {{0xcccc}, {15}}, {{0x8888}, {15}}, {{0xeeee}, {15}}, {{0xecc8}, {15}}, {{0xc880}, {15}}, {{0xfeec}, {15}},
    {{0xfec8}, {15}}, {{0xec80}, {15}}, {{0xc800}, {15}}, {{0xffec}, {15}}, {{0xfe80}, {15}}, {{0xe800}, {15}},
    {{0xffe8}, {15}}, {{0xff00}, {15}}, {{0xfff0}, {15}}, {{0xf000}, {15}}, {{0xf710}, {15}}, {{0x008e}, {2}},
    {{0x7100}, {8}},  {{0x08ce}, {2}},  {{0x008c}, {2}},  {{0x7310}, {8}},  {{0x3100}, {8}},  {{0x8cce}, {15}},
    {{0x088c}, {2}},  {{0x3110}, {8}},  {{0x6666}, {2}},  {{0x366c}, {2}},  {{0x17e8}, {8}},  {{0x0ff0}, {8}},
    {{0x718e}, {2}},  {{0x399c}, {2}},  {{0xaaaa}, {15}}, {{0xf0f0}, {15}}, {{0x5a5a}, {6}},  {{0x33cc}, {8}},
    {{0x3c3c}, {2}},  {{0x55aa}, {8}},  {{0x9696}, {15}}, {{0xa55a}, {15}}, {{0x73ce}, {2}},  {{0x13c8}, {8}},
    {{0x324c}, {2}},  {{0x3bdc}, {2}},  {{0x6996}, {2}},  {{0xc33c}, {15}}, {{0x9966}, {15}}, {{0x0660}, {6}},
    {{0x0272}, {6}},  {{0x04e4}, {2}},  {{0x4e40}, {6}},  {{0x2720}, {8}},  {{0xc936}, {15}}, {{0x936c}, {15}},
    {{0x39c6}, {2}},  {{0x639c}, {2}},  {{0x9336}, {15}}, {{0x9cc6}, {15}}, {{0x817e}, {15}}, {{0xe718}, {15}},
    {{0xccf0}, {15}}, {{0x0fcc}, {2}},  {{0x7744}, {2}},  {{0xee22}, {15}}};

static const bc7_partition THREE_SUBSETS[64] = {
    {{0x08cc, 0xf600}, {3, 15}},  {{0x8cc8, 0x7300}, {3, 8}},   {{0xcc80, 0x3310}, {15, 8}},
    {{0xec00, 0x00ce}, {15, 3}},  {{0x3300, 0xcc00}, {8, 15}},  {{0x00cc, 0xcc00}, {3, 15}},
    {{0xff00, 0x00cc}, {15, 3}},  {{0xcccc, 0x3300}, {15, 8}},  {{0x0f00, 0xf000}, {8, 15}},
    {{0x0ff0, 0xf000}, {8, 15}},  {{0x00f0, 0xff00}, {6, 15}},  {{0x4444, 0x8888}, {6, 15}},
    {{0x6666, 0x8888}, {6, 15}},  {{0x2222, 0xcccc}, {5, 15}},  {{0x136c, 0xec80}, {3, 15}},
    {{0x008c, 0x7310}, {3, 8}},   {{0x36c8, 0xc800}, {3, 15}},  {{0x08ce, 0x3100}, {3, 8}},
    {{0x3330, 0xccc0}, {8, 15}},  {{0xf000, 0x0ccc}, {15, 3}},  {{0x00ee, 0xee00}, {3, 15}},
    {{0x8888, 0x7700}, {3, 8}},   {{0x22c0, 0xcc00}, {6, 15}},  {{0x4430, 0x3300}, {10, 8}},
    {{0x0c22, 0x00cc}, {5, 3}},   {{0x0344, 0xfc88}, {8, 15}},  {{0x6996, 0x0660}, {8, 6}},
    {{0x9960, 0x6600}, {6, 10}},  {{0x0330, 0xc88c}, {8, 15}},  {{0x0066, 0xf900}, {5, 15}},
    {{0xc22c, 0x0cc0}, {15, 10}}, {{0x8c00, 0x7310}, {15, 8}},  {{0x1300, 0xec80}, {8, 15}},
    {{0xc400, 0x08ce}, {15, 3}},  {{0x004c, 0xec80}, {3, 15}},  {{0x2222, 0x4444}, {5, 10}},
    {{0x00f0, 0x0f00}, {6, 10}},  {{0x2492, 0x4924}, {10, 8}},  {{0x2942, 0x4294}, {8, 9}},
    {{0xc30c, 0x0c30}, {15, 10}}, {{0xc03c, 0x03c0}, {15, 6}},  {{0x00aa, 0xff00}, {3, 15}},
    {{0xaa00, 0x5500}, {15, 8}},  {{0x3030, 0xcccc}, {5, 15}},  {{0xc0c0, 0x0c0c}, {15, 3}},
    {{0x9090, 0x6666}, {15, 6}},  {{0xa00a, 0x0ff0}, {15, 6}},  {{0xaaa0, 0x5550}, {15, 8}},
    {{0x0aaa, 0xf000}, {3, 15}},  {{0xe0e0, 0x0e0e}, {15, 3}},  {{0x7070, 0x8888}, {5, 15}},
    {{0x6660, 0x9990}, {5, 15}},  {{0x0ee0, 0xe00e}, {5, 15}},  {{0x0770, 0x8888}, {8, 15}},
    {{0x0666, 0xf000}, {5, 15}},  {{0x6600, 0x9900}, {10, 15}}, {{0x0066, 0xff00}, {5, 15}},
    {{0x0cc0, 0xc00c}, {10, 15}}, {{0x0330, 0xcccc}, {8, 15}},  {{0x6000, 0x9000}, {13, 15}},
    {{0x8080, 0x0808}, {15, 3}},  {{0x1010, 0xeeee}, {12, 15}}, {{0x000a, 0xfff0}, {3, 15}},
    {{0x08ce, 0x7310}, {3, 8}}};

bc7_partition bc7_partition_of(uint32_t subsets, uint32_t number) {
    return subsets == 1 ? (bc7_partition){0} : subsets == 2 ? TWO_SUBSETS[number] : THREE_SUBSETS[number];
}
