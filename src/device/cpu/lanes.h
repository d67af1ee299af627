/* Eight lanes. They are written as AVX2, which SIMDe turns into SSE2 or NEON where that is all there is. */
#pragma once

#include <simde/x86/avx2.h>
#include <stdint.h>

typedef simde__m256 floats8;
typedef simde__m256i words8;

static inline floats8 floats_at(const float *aligned) { return simde_mm256_load_ps(aligned); }
static inline floats8 floats_all(float value) { return simde_mm256_set1_ps(value); }
static inline floats8 floats_min(floats8 a, floats8 b) { return simde_mm256_min_ps(a, b); }
static inline floats8 floats_max(floats8 a, floats8 b) { return simde_mm256_max_ps(a, b); }
static inline void floats_store(float *aligned, floats8 value) { simde_mm256_store_ps(aligned, value); }
/* Each is false for a NaN. */
static inline words8 floats_less(floats8 a, floats8 b) { return (words8)simde_mm256_cmp_ps(a, b, SIMDE_CMP_LT_OQ); }
static inline words8 floats_at_most(floats8 a, floats8 b) { return (words8)simde_mm256_cmp_ps(a, b, SIMDE_CMP_LE_OQ); }

static inline words8 words_at(const uint32_t *place) { return simde_mm256_loadu_si256(place); }
static inline words8 words_all(uint32_t value) { return simde_mm256_set1_epi32((int32_t)value); }
static inline void words_store(uint32_t *place, words8 value) { simde_mm256_storeu_si256(place, value); }
static inline words8 words_add(words8 a, words8 b) { return simde_mm256_add_epi32(a, b); }
static inline words8 words_shift_down(words8 a, uint32_t bits) { return simde_mm256_srlv_epi32(a, words_all(bits)); }
/* These three are signed. */
static inline words8 words_min(words8 a, words8 b) { return simde_mm256_min_epi32(a, b); }
static inline words8 words_max(words8 a, words8 b) { return simde_mm256_max_epi32(a, b); }
static inline words8 words_less(words8 a, words8 b) { return simde_mm256_cmpgt_epi32(b, a); }
/* Only the low 3 bits of each of `lanes` count. */
static inline words8 words_pick(words8 from, words8 lanes) { return simde_mm256_permutevar8x32_epi32(from, lanes); }

/* A bit for each lane of a comparison. */
static inline uint32_t lanes_mask(words8 truths) { return (uint32_t)simde_mm256_movemask_ps((floats8)truths); }

#define LANE_AT_RANK(mask, lane)                                                                                       \
    ((uint64_t)((mask) >> (lane)&1) * (lane) << 8 * __builtin_popcount((mask) % (1 << (lane))))
#define LANES_OF_1(m)                                                                                                  \
    LANE_AT_RANK(m, 1) | LANE_AT_RANK(m, 2) | LANE_AT_RANK(m, 3) | LANE_AT_RANK(m, 4) | LANE_AT_RANK(m, 5) |           \
        LANE_AT_RANK(m, 6) | LANE_AT_RANK(m, 7)
#define LANES_OF_4(m) LANES_OF_1(m), LANES_OF_1((m) + 1), LANES_OF_1((m) + 2), LANES_OF_1((m) + 3)
#define LANES_OF_16(m) LANES_OF_4(m), LANES_OF_4((m) + 4), LANES_OF_4((m) + 8), LANES_OF_4((m) + 12)
#define LANES_OF_64(m) LANES_OF_16(m), LANES_OF_16((m) + 16), LANES_OF_16((m) + 32), LANES_OF_16((m) + 48)

/* The numbers of the lanes in a mask, in order, for words_pick(). */
static inline words8 lanes_in(uint32_t mask) {
    static const uint64_t LISTS[256] = {LANES_OF_64(0), LANES_OF_64(64), LANES_OF_64(128), LANES_OF_64(192)};
    return simde_mm256_cvtepu8_epi32(simde_mm_loadl_epi64((const simde__m128i *)&LISTS[mask]));
}
