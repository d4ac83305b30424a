// cflags: -msse4.2
// each-clang: 13 | 19
// each-cflags: -O0 | -O2
// paths: 1
// complete: yes
// The integer intrinsics of SSE2 to SSE4.1 give the processor's results.
#include <smmintrin.h>

#include "inputs/hardware.h"

#define VARIABLES                                                                                  \
  __m128i a = *(__m128i *)in->first, b = *(__m128i *)in->second, c = *(__m128i *)in->third;        \
  int count = in->third[0]

#define OPERATIONS(X)                                                                              \
  X(sll_epi16, RESULT(_mm_sll_epi16(a, b)))                                                        \
  X(sll_epi32, RESULT(_mm_sll_epi32(a, b)))                                                        \
  X(sll_epi64, RESULT(_mm_sll_epi64(a, b)))                                                        \
  X(srl_epi16, RESULT(_mm_srl_epi16(a, b)))                                                        \
  X(srl_epi32, RESULT(_mm_srl_epi32(a, b)))                                                        \
  X(srl_epi64, RESULT(_mm_srl_epi64(a, b)))                                                        \
  X(sra_epi16, RESULT(_mm_sra_epi16(a, b)))                                                        \
  X(sra_epi32, RESULT(_mm_sra_epi32(a, b)))                                                        \
  X(slli_epi16, RESULT(_mm_slli_epi16(a, count)))                                                  \
  X(slli_epi32, RESULT(_mm_slli_epi32(a, count)))                                                  \
  X(slli_epi64, RESULT(_mm_slli_epi64(a, count)))                                                  \
  X(srli_epi16, RESULT(_mm_srli_epi16(a, count)))                                                  \
  X(srli_epi32, RESULT(_mm_srli_epi32(a, count)))                                                  \
  X(srli_epi64, RESULT(_mm_srli_epi64(a, count)))                                                  \
  X(srai_epi16, RESULT(_mm_srai_epi16(a, count)))                                                  \
  X(srai_epi32, RESULT(_mm_srai_epi32(a, count)))                                                  \
  X(slli_epi16_by_5, RESULT(_mm_slli_epi16(a, 5)))                                                 \
  X(srai_epi32_by_5, RESULT(_mm_srai_epi32(a, 5)))                                                 \
  X(srli_epi64_by_64, RESULT(_mm_srli_epi64(a, 64)))                                               \
  X(srai_epi16_by_64, RESULT(_mm_srai_epi16(a, 64)))                                               \
  X(packs_epi16, RESULT(_mm_packs_epi16(a, b)))                                                    \
  X(packs_epi32, RESULT(_mm_packs_epi32(a, b)))                                                    \
  X(packus_epi16, RESULT(_mm_packus_epi16(a, b)))                                                  \
  X(packus_epi32, RESULT(_mm_packus_epi32(a, b)))                                                  \
  X(avg_epu8, RESULT(_mm_avg_epu8(a, b)))                                                          \
  X(avg_epu16, RESULT(_mm_avg_epu16(a, b)))                                                        \
  X(mulhi_epi16, RESULT(_mm_mulhi_epi16(a, b)))                                                    \
  X(mulhi_epu16, RESULT(_mm_mulhi_epu16(a, b)))                                                    \
  X(mulhrs_epi16, RESULT(_mm_mulhrs_epi16(a, b)))                                                  \
  X(madd_epi16, RESULT(_mm_madd_epi16(a, b)))                                                      \
  X(maddubs_epi16, RESULT(_mm_maddubs_epi16(a, b)))                                                \
  X(sad_epu8, RESULT(_mm_sad_epu8(a, b)))                                                          \
  X(hadd_epi16, RESULT(_mm_hadd_epi16(a, b)))                                                      \
  X(hadd_epi32, RESULT(_mm_hadd_epi32(a, b)))                                                      \
  X(hadds_epi16, RESULT(_mm_hadds_epi16(a, b)))                                                    \
  X(hsub_epi16, RESULT(_mm_hsub_epi16(a, b)))                                                      \
  X(hsub_epi32, RESULT(_mm_hsub_epi32(a, b)))                                                      \
  X(hsubs_epi16, RESULT(_mm_hsubs_epi16(a, b)))                                                    \
  X(sign_epi8, RESULT(_mm_sign_epi8(a, b)))                                                        \
  X(sign_epi16, RESULT(_mm_sign_epi16(a, b)))                                                      \
  X(sign_epi32, RESULT(_mm_sign_epi32(a, b)))                                                      \
  X(shuffle_epi8, RESULT(_mm_shuffle_epi8(a, b)))                                                  \
  X(adds_epi8, RESULT(_mm_adds_epi8(a, b)))                                                        \
  X(subs_epu16, RESULT(_mm_subs_epu16(a, b)))                                                      \
  X(mul_epi32, RESULT(_mm_mul_epi32(a, b)))                                                        \
  X(testz_si128, RESULT(_mm_testz_si128(a, a & b)))                                                \
  X(testc_si128, RESULT(_mm_testc_si128(a, a & b)))                                                \
  X(testnzc_si128, RESULT(_mm_testnzc_si128(a, a & b)))                                            \
  X(testz_si128_disjoint, RESULT(_mm_testz_si128(a & b, c & ~b)))                                  \
  X(testc_si128_disjoint, RESULT(_mm_testc_si128(a & b, c & ~b)))                                  \
  X(testnzc_si128_disjoint, RESULT(_mm_testnzc_si128(a & b, c & ~b)))                              \
  X(testnzc_si128_mixed, RESULT(_mm_testnzc_si128(a, b)))                                          \
  X(movemask_epi8, RESULT(_mm_movemask_epi8(a)))                                                   \
  X(minpos_epu16, RESULT(_mm_minpos_epu16(a)))                                                     \
  X(abs_epi8, RESULT(_mm_abs_epi8(a)))                                                             \
  X(blendv_epi8, RESULT(_mm_blendv_epi8(a, b, c)))                                                 \
  X(mpsadbw_epu8_2, RESULT(_mm_mpsadbw_epu8(a, b, 2)))                                             \
  X(mpsadbw_epu8_5, RESULT(_mm_mpsadbw_epu8(a, b, 5)))                                             \
  X(lddqu_si128, RESULT(_mm_lddqu_si128((__m128i *)((char *)in->first + 3))))                      \
  X(maskmoveu_si128, _mm_maskmoveu_si128(a, b, (char *)out + 1))                                   \
  X(hints, _mm_lfence(), _mm_sfence(), _mm_mfence(), _mm_pause(), _mm_clflush(in); RESULT(a))

CHECK(OPERATIONS, integer_word)
