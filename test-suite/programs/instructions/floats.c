// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// cflags: -fno-math-errno
// complete: yes
// Float arithmetic, comparisons, conversions and the builtins that need no C library.
#include "inputs/check.h"

#define NAN __builtin_nan("")
#define INFINITY __builtin_inf()

#define CHECK_TYPE(type, suffix)                                                                   \
  CHECK_OPERATOR(type, 0.1L, +, 0.7L);                                                             \
  CHECK_OPERATOR(type, 0.1L, -, 0.7L);                                                             \
  CHECK_OPERATOR(type, 0.1L, *, -0.7L);                                                            \
  CHECK_OPERATOR(type, 0.1L, /, 0.7L);                                                             \
  CHECK_OPERATOR(type, 0.0, ==, -0.0);                                                             \
  CHECK_OPERATOR(type, NAN, !=, NAN);                                                              \
  CHECK_OPERATOR(type, NAN, <=, 1);                                                                \
  CHECK_OPERATOR(type, -1, <, 1);                                                                  \
  CHECK_OPERATOR(type, 1, >=, 1);                                                                  \
  CHECK_CAST(type, -7.9, int);                                                                     \
  CHECK_CAST(type, 1e19, unsigned long);                                                           \
  CHECK_CAST(type, 0.1L, float);                                                                   \
  CHECK_CAST(type, 0.1L, long double);                                                             \
  CHECK_CAST(long, -0x7FFFFFFFFFFFFF1, type);                                                      \
  CHECK_CAST(unsigned long, 0xFFFFFFFFFFFFFFF1, type);                                             \
  CHECK(-HIDE(type, 2.5) == -2.5 && __builtin_fabs##suffix(HIDE(type, -2.5)) == 2.5);              \
  CHECK(__builtin_copysign##suffix(HIDE(type, 2), HIDE(type, -0.0)) == -2);                        \
  CHECK(__builtin_floor##suffix(HIDE(type, -2.5)) == -3);                                          \
  CHECK(__builtin_round##suffix(HIDE(type, 2.5)) == 3);                                            \
  CHECK(__builtin_rint##suffix(HIDE(type, 2.5)) == 2);                                             \
  CHECK(__builtin_lround##suffix(HIDE(type, -2.5)) == -3);                                         \
  CHECK(__builtin_fmin##suffix(HIDE(type, NAN), HIDE(type, 2)) == 2);                              \
  CHECK(__builtin_isnan(HIDE(type, -NAN)) && !__builtin_isnan(HIDE(type, INFINITY)));              \
  CHECK(__builtin_isinf(HIDE(type, -INFINITY)) && !__builtin_isinf(HIDE(type, NAN)));              \
  CHECK(__builtin_isnormal(HIDE(type, -1)) && !__builtin_isnormal(HIDE(type, 0)));                 \
  CHECK(__builtin_isfinite(HIDE(type, -0.0)) && __builtin_signbit(HIDE(type, -0.0)))

static void checks(void) {
  CHECK_TYPE(float, f);
  CHECK_TYPE(double, );
  CHECK_TYPE(long double, l);
  CHECK(__builtin_sqrtf(HIDE(float, 6.25)) == 2.5);
  CHECK(!__builtin_isnormal(HIDE(long double, __LDBL_DENORM_MIN__)));
  // Fused, this would be 2^-26.
  CHECK(HIDE(float, 1 + 0x1p-13) * HIDE(float, 1 + 0x1p-13) - HIDE(float, 1 + 0x1p-12) == 0);
  if (!operands_are_symbolic) {
    CHECK(__builtin_powi(HIDE(double, 2), HIDE(int, -5)) == 0.03125);
    CHECK(__builtin_pow(HIDE(double, 9), HIDE(double, 1.5)) == 27);
    CHECK(__builtin_cosf(HIDE(float, 0)) == 1);
    CHECK(__builtin_ldexp(HIDE(double, 3), HIDE(int, 4)) == 48);
    int exponent;
    CHECK(__builtin_frexp(HIDE(double, 48), &exponent) == 0.75 && exponent == 6);
    CHECK_OPERATOR(__float128, 1, /, 3);
  }
}
