// cflags: -mssse3
// paths: 1
// complete: yes
// The 64-bit forms of the intrinsics, whose type has no lanes.
#include <tmmintrin.h>

#include "inputs/hardware.h"

#define VARIABLES                                                                                  \
  __m64 a = *(__m64 *)in->first, b = *(__m64 *)in->second

#define OPERATIONS(X)                                                                              \
  X(sll_pi16, RESULT(_mm_sll_pi16(a, b)))                                                          \
  X(srl_pi32, RESULT(_mm_srl_pi32(a, b)))                                                          \
  X(sra_pi16, RESULT(_mm_sra_pi16(a, b)))                                                          \
  X(sll_si64, RESULT(_mm_sll_si64(a, b)))                                                          \
  X(packs_pi16, RESULT(_mm_packs_pi16(a, b)))                                                      \
  X(packs_pi32, RESULT(_mm_packs_pi32(a, b)))                                                      \
  X(packs_pu16, RESULT(_mm_packs_pu16(a, b)))                                                      \
  X(unpacklo_pi8, RESULT(_mm_unpacklo_pi8(a, b)))                                                  \
  X(unpackhi_pi8, RESULT(_mm_unpackhi_pi8(a, b)))                                                  \
  X(unpacklo_pi16, RESULT(_mm_unpacklo_pi16(a, b)))                                                \
  X(unpackhi_pi16, RESULT(_mm_unpackhi_pi16(a, b)))                                                \
  X(unpacklo_pi32, RESULT(_mm_unpacklo_pi32(a, b)))                                                \
  X(unpackhi_pi32, RESULT(_mm_unpackhi_pi32(a, b)))                                                \
  X(add_pi8, RESULT(_mm_add_pi8(a, b)))                                                            \
  X(add_si64, RESULT(_mm_add_si64(a, b)))                                                          \
  X(sub_pi32, RESULT(_mm_sub_pi32(a, b)))                                                          \
  X(adds_pi8, RESULT(_mm_adds_pi8(a, b)))                                                          \
  X(adds_pu16, RESULT(_mm_adds_pu16(a, b)))                                                        \
  X(subs_pi16, RESULT(_mm_subs_pi16(a, b)))                                                        \
  X(subs_pu8, RESULT(_mm_subs_pu8(a, b)))                                                          \
  X(madd_pi16, RESULT(_mm_madd_pi16(a, b)))                                                        \
  X(mulhi_pi16, RESULT(_mm_mulhi_pi16(a, b)))                                                      \
  X(mulhi_pu16, RESULT(_mm_mulhi_pu16(a, b)))                                                      \
  X(mullo_pi16, RESULT(_mm_mullo_pi16(a, b)))                                                      \
  X(mul_su32, RESULT(_mm_mul_su32(a, b)))                                                          \
  X(and_si64, RESULT(_mm_and_si64(a, b)))                                                          \
  X(andnot_si64, RESULT(_mm_andnot_si64(a, b)))                                                    \
  X(or_si64, RESULT(_mm_or_si64(a, b)))                                                            \
  X(xor_si64, RESULT(_mm_xor_si64(a, b)))                                                          \
  X(cmpeq_pi16, RESULT(_mm_cmpeq_pi16(a, b)))                                                      \
  X(cmpgt_pi8, RESULT(_mm_cmpgt_pi8(a, b)))                                                        \
  X(max_pi16, RESULT(_mm_max_pi16(a, b)))                                                          \
  X(min_pi16, RESULT(_mm_min_pi16(a, b)))                                                          \
  X(max_pu8, RESULT(_mm_max_pu8(a, b)))                                                            \
  X(min_pu8, RESULT(_mm_min_pu8(a, b)))                                                            \
  X(avg_pu8, RESULT(_mm_avg_pu8(a, b)))                                                            \
  X(sad_pu8, RESULT(_mm_sad_pu8(a, b)))                                                            \
  X(hadd_pi16, RESULT(_mm_hadd_pi16(a, b)))                                                        \
  X(hsubs_pi16, RESULT(_mm_hsubs_pi16(a, b)))                                                      \
  X(hsub_pi32, RESULT(_mm_hsub_pi32(a, b)))                                                        \
  X(maddubs_pi16, RESULT(_mm_maddubs_pi16(a, b)))                                                  \
  X(mulhrs_pi16, RESULT(_mm_mulhrs_pi16(a, b)))                                                    \
  X(shuffle_pi8, RESULT(_mm_shuffle_pi8(a, b)))                                                    \
  X(sign_pi16, RESULT(_mm_sign_pi16(a, b)))                                                        \
  X(abs_pi8, RESULT(_mm_abs_pi8(a)))                                                               \
  X(abs_pi32, RESULT(_mm_abs_pi32(a)))                                                             \
  X(movemask_pi8, RESULT(_mm_movemask_pi8(a)))                                                     \
  X(slli_pi32, RESULT(_mm_slli_pi32(a, 3)))                                                        \
  X(srai_pi16, RESULT(_mm_srai_pi16(a, 3)))                                                        \
  X(shuffle_pi16, RESULT(_mm_shuffle_pi16(a, 0x9C)))                                               \
  X(extract_pi16, RESULT(_mm_extract_pi16(a, 2)))                                                  \
  X(insert_pi16, RESULT(_mm_insert_pi16(a, (int)in->third[0], 1)))                                 \
  X(alignr_pi8, RESULT(_mm_alignr_pi8(a, b, 3)))                                                   \
  X(alignr_pi8_11, RESULT(_mm_alignr_pi8(a, b, 11)))                                               \
  X(maskmove_si64, _mm_maskmove_si64(a, b, (char *)out))                                           \
  X(stream_pi, _mm_stream_pi((__m64 *)out, a), _mm_empty())

CHECK(OPERATIONS, integer_word)
