// cflags: -msse4.2
// each-cflags: -O0 | -O2
// paths: 1
// complete: yes
// The float intrinsics give the processor's results, for NaNs, zeros and overflows too.
#include <smmintrin.h>

#include "inputs/floats.h"

// Processors differ in which NaN a dot product keeps.
#define FINITE(vector) ((__m128)((__m128i)(vector) & _mm_set1_epi32(0xBFFFFFFF)))

#define VARIABLES                                                                                  \
  __m128 a = *(__m128 *)in->first, b = *(__m128 *)in->second, c = *(__m128 *)in->third;            \
  __m128d x = (__m128d)a, y = (__m128d)b, z = (__m128d)c

#define OPERATIONS(X)                                                                              \
  X(min_ps, RESULT(_mm_min_ps(a, b)))                                                              \
  X(max_ps, RESULT(_mm_max_ps(a, b)))                                                              \
  X(min_ss, RESULT(_mm_min_ss(a, b)))                                                              \
  X(max_ss, RESULT(_mm_max_ss(a, b)))                                                              \
  X(cmpeq_ss, RESULT(_mm_cmpeq_ss(a, b)))                                                          \
  X(cmplt_ss, RESULT(_mm_cmplt_ss(a, b)))                                                          \
  X(cmple_ss, RESULT(_mm_cmple_ss(a, b)))                                                          \
  X(cmpunord_ss, RESULT(_mm_cmpunord_ss(a, b)))                                                    \
  X(cmpneq_ss, RESULT(_mm_cmpneq_ss(a, b)))                                                        \
  X(cmpnlt_ss, RESULT(_mm_cmpnlt_ss(a, b)))                                                        \
  X(cmpnle_ss, RESULT(_mm_cmpnle_ss(a, b)))                                                        \
  X(cmpord_ss, RESULT(_mm_cmpord_ss(a, b)))                                                        \
  X(cmpgt_ps, RESULT(_mm_cmpgt_ps(a, b)))                                                          \
  X(comieq_ss, RESULT(_mm_comieq_ss(a, b)))                                                        \
  X(comineq_ss, RESULT(_mm_comineq_ss(a, b)))                                                      \
  X(comilt_ss, RESULT(_mm_comilt_ss(a, b)))                                                        \
  X(comile_ss, RESULT(_mm_comile_ss(a, b)))                                                        \
  X(comigt_ss, RESULT(_mm_comigt_ss(a, b)))                                                        \
  X(comige_ss, RESULT(_mm_comige_ss(a, b)))                                                        \
  X(ucomieq_ss, RESULT(_mm_ucomieq_ss(a, b)))                                                      \
  X(ucomineq_ss, RESULT(_mm_ucomineq_ss(a, b)))                                                    \
  X(addsub_ps, RESULT(_mm_addsub_ps(a, b)))                                                        \
  X(hsub_ps, RESULT(_mm_hsub_ps(a, b)))                                                            \
  X(min_pd, RESULT(_mm_min_pd(x, y)))                                                              \
  X(max_sd, RESULT(_mm_max_sd(x, y)))                                                              \
  X(cmpnle_sd, RESULT(_mm_cmpnle_sd(x, y)))                                                        \
  X(cmpeq_pd, RESULT(_mm_cmpeq_pd(x, y)))                                                          \
  X(comilt_sd, RESULT(_mm_comilt_sd(x, y)))                                                        \
  X(ucomile_sd, RESULT(_mm_ucomile_sd(x, y)))                                                      \
  X(ucomilt_sd, RESULT(_mm_ucomilt_sd(x, y)))                                                      \
  X(ucomigt_sd, RESULT(_mm_ucomigt_sd(x, y)))                                                      \
  X(ucomige_sd, RESULT(_mm_ucomige_sd(x, y)))                                                      \
  X(addsub_pd, RESULT(_mm_addsub_pd(x, y)))                                                        \
  X(hadd_pd, RESULT(_mm_hadd_pd(x, y)))                                                            \
  X(ceil_sd, RESULT(_mm_ceil_sd(x, y)))                                                            \
  X(cvtss_si32, RESULT(_mm_cvtss_si32(a)))                                                         \
  X(cvtss_si64, RESULT(_mm_cvtss_si64(a)))                                                         \
  X(cvttss_si32, RESULT(_mm_cvttss_si32(a)))                                                       \
  X(cvttss_si64, RESULT(_mm_cvttss_si64(a)))                                                       \
  X(cvtps_epi32, RESULT(_mm_cvtps_epi32(a)))                                                       \
  X(cvttps_epi32, RESULT(_mm_cvttps_epi32(a)))                                                     \
  X(cvtps_pi32, RESULT(_mm_cvtps_pi32(a)))                                                         \
  X(cvttps_pi32, RESULT(_mm_cvttps_pi32(a)))                                                       \
  X(movemask_ps, RESULT(_mm_movemask_ps(a)))                                                       \
  X(floor_ps, RESULT(_mm_floor_ps(a)))                                                             \
  X(cvtsd_si32, RESULT(_mm_cvtsd_si32(x)))                                                         \
  X(cvtsd_si64, RESULT(_mm_cvtsd_si64(x)))                                                         \
  X(cvttsd_si32, RESULT(_mm_cvttsd_si32(x)))                                                       \
  X(cvttsd_si64, RESULT(_mm_cvttsd_si64(x)))                                                       \
  X(cvtpd_epi32, RESULT(_mm_cvtpd_epi32(x)))                                                       \
  X(cvttpd_epi32, RESULT(_mm_cvttpd_epi32(x)))                                                     \
  X(cvtpd_pi32, RESULT(_mm_cvtpd_pi32(x)))                                                         \
  X(cvttpd_pi32, RESULT(_mm_cvttpd_pi32(x)))                                                       \
  X(cvtpd_ps, RESULT(_mm_cvtpd_ps(x)))                                                             \
  X(movemask_pd, RESULT(_mm_movemask_pd(x)))                                                       \
  X(ceil_pd, RESULT(_mm_ceil_pd(x)))                                                               \
  X(cvtsd_ss, RESULT(_mm_cvtsd_ss(a, y)))                                                          \
  X(cvtpi32_ps, RESULT(_mm_cvtpi32_ps(a, *(__m64 *)in->third)))                                    \
  X(cvtpi32_pd, RESULT(_mm_cvtpi32_pd(*(__m64 *)in->third)))                                       \
  X(round_ps, RESULT(_mm_round_ps(a, _MM_FROUND_NINT)))                                            \
  X(round_pd, RESULT(_mm_round_pd(x, _MM_FROUND_TRUNC)))                                           \
  X(round_ss, RESULT(_mm_round_ss(a, b, _MM_FROUND_RINT | 1)))                                     \
  X(blendv_ps, RESULT(_mm_blendv_ps(a, b, c)))                                                     \
  X(blendv_pd, RESULT(_mm_blendv_pd(x, y, z)))                                                     \
  X(insert_ps, RESULT(_mm_insert_ps(a, b, 0x91)))                                                  \
  X(dp_ps, RESULT(_mm_dp_ps(FINITE(a), FINITE(b), 0xB5)))                                          \
  X(dp_pd, RESULT(_mm_dp_pd((__m128d)FINITE(a), (__m128d)FINITE(b), 0x32)))

CHECK(OPERATIONS, float_word)
