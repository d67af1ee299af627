/* BC4: the block's range, then one least-squares refit. Each lane works on two texels at a time. */
#pragma once

#include "image/bc/lanes.h"

/* Levels run down from `top` through `range` in equal steps. */
typedef struct ramp {
    ints top, range;
    int32_t steps;
} ramp;

LANE_INLINE pairs both_halves(ints a) { return (pairs)(a | a << 16); }
LANE_INLINE pairs halves_swapped(pairs a) { return (pairs)((words)a << 16 | (words)a >> 16); }
LANE_INLINE floats halves_added(pairs a) { return to_floats((ints)(a + halves_swapped(a)) & 0xffff); }
LANE_INLINE ints ints_at_least(ints a, int32_t floor) { return (ints)most_pairs((pairs)a, (pairs)((ints){0} + floor)); }

/* A range is at least as wide as its steps: every whole number in it is then a level, and the block is exact. */
LANE_INLINE ramp ramp_between(ints bottom, ints top, int32_t steps) {
    return (ramp){ints_at_least(top, steps), ints_at_least(top - bottom, steps), steps};
}

LANE_INLINE void nearest_levels(const pairs texels[8], ramp r, bool may_lie_outside, pairs levels[8]) {
    pairs top = both_halves(r.top), range = both_halves(r.range);
    unsigned_pairs scale = (unsigned_pairs)both_halves(to_ints((float)r.steps * 8192 / to_floats(r.range)));
    for (int i = 0; i < 8; i++) {
        pairs drop = top - texels[i];
        if (may_lie_outside)
            drop = least_pairs(most_pairs(drop, (pairs){0}), range);
        levels[i] = (pairs)(((unsigned_pairs)drop * scale + 4096) >> 13);
    }
}

LANE_INLINE ints lowest_of(const pairs texels[8]) {
    pairs low = texels[0];
    for (int i = 1; i < 8; i++)
        low = least_pairs(low, texels[i]);
    return (ints)least_pairs(low, halves_swapped(low)) & 0xff;
}

LANE_INLINE ints highest_of(const pairs texels[8]) {
    pairs high = texels[0];
    for (int i = 1; i < 8; i++)
        high = most_pairs(high, texels[i]);
    return (ints)most_pairs(high, halves_swapped(high)) & 0xff;
}

LANE_INLINE ramp ramp_through(const pairs texels[8], const pairs levels[8]) {
    pairs x = {0}, xx = {0}, y = {0}, xy = {0};
    for (int i = 0; i < 8; i++) {
        x += levels[i];
        xx += levels[i] * levels[i];
        y += texels[i];
        xy += levels[i] * texels[i];
    }
    floats sum_x = halves_added(x), sum_y = halves_added(y);
    floats step = (sum_x * sum_y - 16 * halves_added(xy)) / most(16 * halves_added(xx) - sum_x * sum_x, splat(1));
    floats top = (sum_y + step * sum_x) * (1.0f / 16) + 0.5f;
    return ramp_between(to_ints(most(top - 7 * step, splat(0))), to_ints(least(top, splat(255))), 7);
}

/* Returns the ends, as a block stores them. They have codes 0 and 1, and the levels between them follow. */
LANE_INLINE ints code_in_eight_levels(const pairs texels[8], ints lowest, ints highest, pairs codes[8]) {
    nearest_levels(texels, ramp_between(lowest, highest, 7), false, codes);
    ramp r = ramp_through(texels, codes);
    nearest_levels(texels, r, true, codes);
    for (int i = 0; i < 8; i++) {
        pairs code = (codes[i] + 1) & 7;
        codes[i] = code ^ (pairs)((unsigned_pairs)(code - 2) >> 15);
    }
    return r.top | (r.top - r.range) << 8;
}

/* Where a part meets the zeros around it, the six-level form is far closer, since it has a code for 0 besides. */
LANE_INLINE void recode_beside_zeros(const pairs texels[8], ints lowest, ints highest, ints *ends, pairs codes[8]) {
    pairs filled[8], levels[8];
    for (int i = 0; i < 8; i++)
        filled[i] = texels[i] | (both_halves(highest) & (texels[i] == 0));
    ints bottom = lowest_of(filled), closer = (lowest == 0) & (2 * bottom > highest);
    ramp r = ramp_between(bottom, highest, 5);
    nearest_levels(filled, r, false, levels);
    for (int i = 0; i < 8; i++) {
        pairs between = (6 - levels[i]) & (levels[i] != 5);
        pairs code = pick_pairs(texels[i] == 0, (pairs){0} + 6, pick_pairs(levels[i] == 0, (pairs){0} + 1, between));
        codes[i] = pick_pairs((pairs)closer, code, codes[i]);
    }
    *ends = (ints)pick_pairs((pairs)closer, (pairs)((r.top - r.range) | r.top << 8), (pairs)*ends);
}

/* Row y is texels[2y] and texels[2y + 1]: columns 0, 1 and 2, 3 when `in_order`, else columns 0, 2 and 1, 3. */
LANE_INLINE void encode_bc4_lanes(const pairs texels[8], bool in_order, words halves[2]) {
    pairs codes[8];
    ints lowest = lowest_of(texels), highest = highest_of(texels);
    ints ends = code_in_eight_levels(texels, lowest, highest, codes);
    if (any_negative((lowest - 1) & -highest))
        recode_beside_zeros(texels, lowest, highest, &ends, codes);
    words rows[4];
    for (int y = 0; y < 4; y++) {
        words both = (words)codes[2 * y] | (words)codes[2 * y + 1] << (in_order ? 6 : 3);
        rows[y] = (both | both >> (in_order ? 13 : 10)) & 0xfff;
    }
    halves[0] = (words)ends | rows[0] << 16 | rows[1] << 28;
    halves[1] = rows[1] >> 4 | rows[2] << 8 | rows[3] << 20;
}

LANE_INLINE void encode_one_channel(const uint8_t *rows, size_t pitch, uint8_t *blocks) {
    pairs texels[8];
    for (size_t y = 0; y < 4; y++) {
        unsigned_pairs row = (unsigned_pairs)load_words(rows + y * pitch);
        texels[2 * y] = (pairs)(row & 0xff);
        texels[2 * y + 1] = (pairs)(row >> 8);
    }
    words halves[2], out[2];
    encode_bc4_lanes(texels, false, halves);
    zip(halves[0], halves[1], out);
    memcpy(blocks, out, sizeof out);
}

LANE_INLINE void encode_two_channels(const uint8_t *rows, size_t pitch, uint8_t *blocks) {
    words both[8], halves[2][2], lows[2], highs[2], out[4];
    for (size_t y = 0; y < 4; y++)
        unzip(load_words(rows + y * pitch), load_words(rows + y * pitch + sizeof(words)), &both[2 * y]);
    for (int c = 0; c < 2; c++) {
        pairs texels[8];
        for (int i = 0; i < 8; i++)
            texels[i] = (pairs)((unsigned_pairs)both[i] >> 8 * c & 0xff);
        encode_bc4_lanes(texels, true, halves[c]);
    }
    zip(halves[0][0], halves[1][0], lows);
    zip(halves[0][1], halves[1][1], highs);
    zip(lows[0], highs[0], &out[0]);
    zip(lows[1], highs[1], &out[2]);
    memcpy(blocks, out, sizeof out);
}

static void encode_bc4_batches(const uint8_t *texels, size_t pitch, size_t channels, uint32_t batches,
                               uint8_t *blocks) {
    for (size_t i = 0; i < batches; i++)
        if (channels == 1)
            encode_one_channel(texels + 4 * i * LANES, pitch, blocks + 8 * i * LANES);
        else
            encode_two_channels(texels + 8 * i * LANES, pitch, blocks + 16 * i * LANES);
}
