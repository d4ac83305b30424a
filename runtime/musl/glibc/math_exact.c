/* The functions that IEEE 754 defines exactly. Each is one operation of the engine, so it is a
 * single term on symbolic operands, where musl's code would fork on their bits. */
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdbool.h>

/* Only a program that looks at the flags links it. */
#pragma weak feraiseexcept

static void note_domain_error(bool happened) {
  int previous = errno;
  errno = happened ? EDOM : previous;
  if (feraiseexcept)
    feraiseexcept(happened * FE_INVALID);
}

#define UNARY(type, name)                                                                          \
  type name(type value) { return __builtin_##name(value); }
#define BINARY(type, name)                                                                         \
  type name(type left, type right) { return __builtin_##name(left, right); }

#define FOR_TYPE(type, suffix)                                                                     \
  UNARY(type, fabs##suffix)                                                                        \
  UNARY(type, floor##suffix)                                                                       \
  UNARY(type, ceil##suffix)                                                                        \
  UNARY(type, trunc##suffix)                                                                       \
  UNARY(type, round##suffix)                                                                       \
  UNARY(type, roundeven##suffix)                                                                   \
  UNARY(type, rint##suffix)                                                                        \
  UNARY(type, nearbyint##suffix)                                                                   \
  BINARY(type, copysign##suffix)                                                                   \
  BINARY(type, fmin##suffix)                                                                       \
  BINARY(type, fmax##suffix)                                                                       \
                                                                                                   \
  type fma##suffix(type left, type right, type addend) {                                           \
    return __builtin_fma##suffix(left, right, addend);                                             \
  }                                                                                                \
                                                                                                   \
  type sqrt##suffix(type value) {                                                                  \
    note_domain_error(value < 0);                                                                  \
    return __builtin_sqrt##suffix(value);                                                          \
  }                                                                                                \
                                                                                                   \
  type fmod##suffix(type dividend, type divisor) {                                                 \
    note_domain_error((!!isinf(dividend) | (divisor == 0)) & !isunordered(dividend, divisor));     \
    return __builtin_fmod##suffix(dividend, divisor);                                              \
  }                                                                                                \
                                                                                                   \
  int(isnan##suffix)(type value) { return __builtin_isnan(value); }                                \
  int __isnan##suffix(type value) { return __builtin_isnan(value); }                               \
  int(isinf##suffix)(type value) { return __builtin_isinf_sign(value); }                           \
  int __isinf##suffix(type value) { return __builtin_isinf_sign(value); }                          \
  int finite##suffix(type value) { return __builtin_isfinite(value); }                             \
  int __finite##suffix(type value) { return __builtin_isfinite(value); }

FOR_TYPE(float, f)
FOR_TYPE(double, )
FOR_TYPE(long double, l)
