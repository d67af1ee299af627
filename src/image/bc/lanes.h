/* Vectors of LANES numbers. Every operation here rounds as IEEE 754 says, so no result depends on the width. */
#pragma once

#include "base/vec3.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifdef __SANITIZE_ADDRESS__ /* instrumenting every inlined copy is slow */
#define LANE_INLINE static inline
#else
#define LANE_INLINE static inline __attribute__((always_inline))
#endif

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int16_t pairs __attribute__((vector_size(4 * LANES))); /* two to a lane */
typedef uint16_t unsigned_pairs __attribute__((vector_size(4 * LANES)));

/* EACH_TWO(f) lists f(0), f(1), ... for half the lanes. */
#if LANES == 4
#define X86(name) _mm_##name
#define X86_INTEGERS __m128i
#define EACH_TWO(f) f(0), f(1)
#elif LANES == 8
#define X86(name) _mm256_##name
#define X86_INTEGERS __m256i
#define EACH_TWO(f) f(0), f(1), f(2), f(3)
#else
#define X86(name) _mm512_##name
#define X86_INTEGERS __m512i
#define EACH_TWO(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#endif

LANE_INLINE floats splat(float value) { return value - (floats){0}; }
LANE_INLINE floats to_floats(ints a) { return __builtin_convertvector(a, floats); }
LANE_INLINE pairs pick_pairs(pairs mask, pairs yes, pairs no) { return no ^ ((yes ^ no) & mask); }
LANE_INLINE ints to_ints(floats a) { return __builtin_convertvector(a, ints); }

/* A truth for each lane. &, | and ~ combine them. */
#if LANES == 16
typedef __mmask16 truths;
LANE_INLINE truths below(floats a, floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
LANE_INLINE truths equal(floats a, floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
LANE_INLINE truths has_bit(ints a, int bit) { return _mm512_test_epi32_mask((__m512i)a, _mm512_set1_epi32(1 << bit)); }
LANE_INLINE floats pick(truths t, floats yes, floats no) { return _mm512_mask_blend_ps(t, no, yes); }
LANE_INLINE floats add_if(truths t, floats sum, floats more) { return _mm512_mask_add_ps(sum, t, sum, more); }
#else
typedef ints truths;
LANE_INLINE truths below(floats a, floats b) { return a < b; }
LANE_INLINE truths equal(floats a, floats b) { return a == b; }
LANE_INLINE truths has_bit(ints a, int bit) { return (ints)((words)a << (31 - bit)) >> 31; }
LANE_INLINE floats pick(truths t, floats yes, floats no) { return (floats)((ints)no ^ (((ints)yes ^ (ints)no) & t)); }
LANE_INLINE floats add_if(truths t, floats sum, floats more) { return sum + (floats)((ints)more & t); }
#endif

#ifdef __x86_64__
LANE_INLINE floats least(floats a, floats b) { return X86(min_ps)(a, b); }
LANE_INLINE floats most(floats a, floats b) { return X86(max_ps)(a, b); }
LANE_INLINE pairs least_pairs(pairs a, pairs b) { return (pairs)X86(min_epi16)((X86_INTEGERS)a, (X86_INTEGERS)b); }
LANE_INLINE pairs most_pairs(pairs a, pairs b) { return (pairs)X86(max_epi16)((X86_INTEGERS)a, (X86_INTEGERS)b); }
#else
LANE_INLINE floats least(floats a, floats b) { return pick(a < b, a, b); }
LANE_INLINE floats most(floats a, floats b) { return pick(a > b, a, b); }
LANE_INLINE pairs least_pairs(pairs a, pairs b) { return pick_pairs(a < b, a, b); }
LANE_INLINE pairs most_pairs(pairs a, pairs b) { return pick_pairs(a > b, a, b); }
#endif

LANE_INLINE bool any_negative(ints a) {
#if LANES == 16
    return _mm512_movepi32_mask((__m512i)a) != 0;
#elif defined(__x86_64__)
    return X86(movemask_ps)((floats)a) != 0;
#else
    return (a[0] | a[1] | a[2] | a[3]) < 0;
#endif
}

LANE_INLINE floats clamped(floats a, float low, float high) { return least(most(a, splat(low)), splat(high)); }

/* Floats this large have no fraction, so adding it rounds to the nearest whole number. */
#define ROUNDER 12582912.0f
LANE_INLINE floats rounded(floats a) { return (a + ROUNDER) - ROUNDER; }

LANE_INLINE words load_words(const void *from) {
    words a;
    memcpy(&a, from, sizeof a);
    return a;
}

#define ZIP_LOW(i) (i), LANES + (i)
#define ZIP_HIGH(i) ZIP_LOW(LANES / 2 + (i))
#define EVENS(i) 4 * (i), 4 * (i) + 2
#define ODDS(i) 4 * (i) + 1, 4 * (i) + 3

/* a0 b0 a1 b1 ... over two vectors, and the reverse. */
LANE_INLINE void zip(words a, words b, words out[2]) {
    out[0] = __builtin_shufflevector(a, b, EACH_TWO(ZIP_LOW));
    out[1] = __builtin_shufflevector(a, b, EACH_TWO(ZIP_HIGH));
}
LANE_INLINE void unzip(words first, words second, words out[2]) {
    out[0] = __builtin_shufflevector(first, second, EACH_TWO(EVENS));
    out[1] = __builtin_shufflevector(first, second, EACH_TWO(ODDS));
}
