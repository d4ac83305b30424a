// cflags: -mavx2 -mbmi -mbmi2 -mpclmul
// paths: 1
// complete: yes
// The 256-bit forms work on each half alone, where the processor's do.
#include <immintrin.h>

#include "inputs/hardware.h"

#define LOW _mm256_castps256_ps128

#define VARIABLES                                                                                  \
  __m256i a = *(__m256i *)in->first, b = *(__m256i *)in->second, c = *(__m256i *)in->third;        \
  __m256 x = (__m256)a, y = (__m256)b

#define OPERATIONS(X)                                                                              \
  X(packs_epi16, RESULT(_mm256_packs_epi16(a, b)))                                                 \
  X(packus_epi32, RESULT(_mm256_packus_epi32(a, b)))                                               \
  X(avg_epu8, RESULT(_mm256_avg_epu8(a, b)))                                                       \
  X(madd_epi16, RESULT(_mm256_madd_epi16(a, b)))                                                   \
  X(maddubs_epi16, RESULT(_mm256_maddubs_epi16(a, b)))                                             \
  X(sad_epu8, RESULT(_mm256_sad_epu8(a, b)))                                                       \
  X(hadds_epi16, RESULT(_mm256_hadds_epi16(a, b)))                                                 \
  X(hsub_epi32, RESULT(_mm256_hsub_epi32(a, b)))                                                   \
  X(sign_epi8, RESULT(_mm256_sign_epi8(a, b)))                                                     \
  X(shuffle_epi8, RESULT(_mm256_shuffle_epi8(a, b)))                                               \
  X(sllv_epi64, RESULT(_mm256_sllv_epi64(a, b)))                                                   \
  X(srlv_epi64, RESULT(_mm256_srlv_epi64(a, b)))                                                   \
  X(srav_epi32, RESULT(_mm256_srav_epi32(a, b)))                                                   \
  X(permutevar8x32_epi32, RESULT(_mm256_permutevar8x32_epi32(a, b)))                               \
  X(testnzc_si256, RESULT(_mm256_testnzc_si256(a, b)))                                             \
  X(sra_epi16, RESULT(_mm256_sra_epi16(a, _mm256_castsi256_si128(b))))                             \
  X(srli_epi32, RESULT(_mm256_srli_epi32(a, 7)))                                                   \
  X(movemask_epi8, RESULT(_mm256_movemask_epi8(a)))                                                \
  X(blendv_epi8, RESULT(_mm256_blendv_epi8(a, b, c)))                                              \
  X(mpsadbw_epu8, RESULT(_mm256_mpsadbw_epu8(a, b, 0x2B)))                                         \
  X(lddqu_si256, RESULT(_mm256_lddqu_si256((__m256i *)(in->first + 1))))                           \
  X(max_ps, RESULT(_mm256_max_ps(x, y)))                                                           \
  X(hadd_ps, RESULT(_mm256_hadd_ps(x, y)))                                                         \
  X(blendv_ps, RESULT(_mm256_blendv_ps(x, y, (__m256)c)))                                          \
  X(permutevar8x32_ps, RESULT(_mm256_permutevar8x32_ps(x, b)))                                     \
  X(cvtps_epi32, RESULT(_mm256_cvtps_epi32(x)))                                                    \
  X(cvttps_epi32, RESULT(_mm256_cvttps_epi32(x)))                                                  \
  X(floor_ps, RESULT(_mm256_floor_ps(x)))                                                          \
  X(movemask_ps, RESULT(_mm256_movemask_ps(x)))                                                    \
  X(cvtpd_epi32, RESULT(_mm256_cvtpd_epi32((__m256d)a)))                                           \
  X(cvttpd_epi32, RESULT(_mm256_cvttpd_epi32((__m256d)a)))                                         \
  X(cvtpd_ps, RESULT(_mm256_cvtpd_ps((__m256d)a)))                                                 \
  X(cmp_eq_uq, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_EQ_UQ)))                                     \
  X(cmp_nge_us, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_NGE_US)))                                   \
  X(cmp_ngt_uq, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_NGT_UQ)))                                   \
  X(cmp_false_oq, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_FALSE_OQ)))                               \
  X(cmp_neq_oq, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_NEQ_OQ)))                                   \
  X(cmp_ge_oq, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_GE_OQ)))                                     \
  X(cmp_gt_os, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_GT_OS)))                                     \
  X(cmp_true_uq, RESULT(_mm_cmp_ss(LOW(x), LOW(y), _CMP_TRUE_UQ)))                                 \
  X(clmul, RESULT(_mm_clmulepi64_si128((__m128i)LOW(x), (__m128i)LOW(y), 0x10)))                   \
  X(pdep_u64, RESULT(_pdep_u64(in->first[0], in->second[0])))                                      \
  X(pext_u64, RESULT(_pext_u64(in->first[0], in->second[0])))                                      \
  X(pdep_u32, RESULT(_pdep_u32(in->first[0], in->second[0])))                                      \
  X(pext_u32, RESULT(_pext_u32(in->first[0], in->second[0])))                                      \
  X(bzhi_u64, RESULT(_bzhi_u64(in->first[0], in->second[0])))                                      \
  X(bzhi_u32, RESULT(_bzhi_u32(in->first[0], in->second[0])))                                      \
  X(bextr_u64, RESULT(__bextr_u64(in->first[0], in->second[0] & 0x3F7F)))                          \
  X(bextr_u32, RESULT(__bextr_u32(in->first[0], in->second[0] & 0x3F7F)))

CHECK(OPERATIONS, integer_word)
