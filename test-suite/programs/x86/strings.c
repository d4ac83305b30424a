// cflags: -msse4.2
// paths: 1
// complete: yes
// SSE4.2's string comparisons, in every way of matching.
#include <nmmintrin.h>

#include "inputs/hardware.h"

// Of few letters, so that strings match. Some end early.
static uint64_t text_word(int round) {
  uint64_t word = 0;
  for (int index = 0; index < 4; index++) {
    static const uint16_t letters[] = {0x6161, 0x6161, 0x6162, 0x62F0, 0xF061, 0x0062, 0};
    word = word << 16 | letters[random_word() % (round % 3 ? 5 : 7)];
  }
  return word;
}

#define COMPARE(mode)                                                                              \
  RESULT(_mm_cmpistrm(a, b, mode) + 3 * _mm_cmpestrm(a, a_length, b, b_length, mode));             \
  out[2] = _mm_cmpistri(a, b, mode), out[3] = _mm_cmpestri(a, a_length, b, b_length, mode)

#define FLAGS(kind, ...)                                                                           \
  out[0] = _mm_cmp##kind##stra(__VA_ARGS__) | _mm_cmp##kind##strc(__VA_ARGS__) << 1;               \
  out[1] = _mm_cmp##kind##stro(__VA_ARGS__) | _mm_cmp##kind##strs(__VA_ARGS__) << 1;               \
  out[2] = _mm_cmp##kind##strz(__VA_ARGS__)

#define VARIABLES                                                                                  \
  __m128i a = *(__m128i *)in->first, b = *(__m128i *)in->second;                                   \
  int a_length = (in->third[0] ^ in->third[0] >> 19) % 16 - 4;                                     \
  int b_length = (in->third[1] ^ in->third[1] >> 17) % 32 - 12

#define OPERATIONS(X)                                                                              \
  X(any, COMPARE(_SIDD_CMP_EQUAL_ANY))                                                             \
  X(any_words_last, COMPARE(_SIDD_UWORD_OPS | _SIDD_MOST_SIGNIFICANT))                             \
  X(ranges, COMPARE(_SIDD_CMP_RANGES | _SIDD_MASKED_NEGATIVE_POLARITY))                            \
  X(signed_ranges, COMPARE(_SIDD_CMP_RANGES | _SIDD_SBYTE_OPS | _SIDD_UNIT_MASK))                  \
  X(signed_word_ranges, COMPARE(_SIDD_CMP_RANGES | _SIDD_SWORD_OPS))                               \
  X(each, COMPARE(_SIDD_CMP_EQUAL_EACH | _SIDD_NEGATIVE_POLARITY))                                 \
  X(each_words, COMPARE(_SIDD_CMP_EQUAL_EACH | _SIDD_UWORD_OPS | _SIDD_MASKED_POSITIVE_POLARITY))  \
  X(ordered, COMPARE(_SIDD_CMP_EQUAL_ORDERED))                                                     \
  X(ordered_words, COMPARE(_SIDD_CMP_EQUAL_ORDERED | _SIDD_UWORD_OPS | _SIDD_UNIT_MASK))           \
  X(flags, FLAGS(i, a, b, _SIDD_CMP_EQUAL_ORDERED))                                                \
  X(flags_of_lengths, FLAGS(e, a, a_length, b, b_length, _SIDD_UWORD_OPS))

CHECK(OPERATIONS, text_word)
