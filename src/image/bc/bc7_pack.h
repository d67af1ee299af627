/* Opaque BC7 blocks as the search leaves them, and their bits. */
#pragma once

#include "texel/bc7_format.h"

/* The modes that suit opaque texels. The split ones keep a colour channel where alpha would be, with indices of its
 * own; mode 4 gives its finer indices to that channel, or to the other two. */
enum bc7_method {
    METHOD_0,
    METHOD_1,
    METHOD_2,
    METHOD_3,
    METHOD_4_FINE_LONE,
    METHOD_5,
    METHOD_6,
    METHOD_4_FINE_PAIR,
    METHOD_COUNT
};

typedef struct bc7_choice {
    uint8_t method;
    uint8_t variant; /* the partition, or the channel that stands alone */
    /* Two ends for each subset, as bytes of R, G and B. A split method has the channels after the lone one, in
     * rotation, as its first subset and the lone channel as its second. */
    uint32_t ends[3][2];
    uint64_t indices[2]; /* four bits a texel; the second set is the lone channel's */
} bc7_choice;

static inline uint32_t bc7_method_mode(uint32_t method) { return method == METHOD_4_FINE_PAIR ? 4 : method; }

void bc7_pack(const bc7_choice *choice, uint8_t *block);
/* One colour, exactly. */
void bc7_pack_solid(uint32_t rgba, uint8_t *block);
