/* The exact functions that take a float apart or step through its values, with glibc's errno. */
#include "libc/engine.h"
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void note(int error, bool happened) {
  int previous = errno;
  errno = happened ? error : previous;
}

union parts {
  long double value;
  struct {
    unsigned long long significand;
    unsigned short sign_and_exponent;
  };
};

enum { BIAS = LDBL_MAX_EXP - 1, SIGN = 0x8000 };

static long double power_of_two(int exponent) {
  return (union parts){.significand = 1ULL << 63, .sign_and_exponent = exponent + BIAS}.value;
}

/* `value` is not subnormal, as no float or double is once it has been widened. */
static long double fraction_of(long double value, int *exponent) {
  union parts parts = {value};
  int biased = parts.sign_and_exponent & ~SIGN;
  *exponent = ((biased == 0) | (biased == SIGN - 1)) ? 0 : biased - BIAS + 1;
  parts.sign_and_exponent -= *exponent;
  return parts.value;
}

float frexpf(float value, int *exponent) { return fraction_of(value, exponent); }
double frexp(double value, int *exponent) { return fraction_of(value, exponent); }

long double frexpl(long double value, int *exponent) {
  int shift = fork_on((value != 0) & (fabsl(value) < LDBL_MIN)) ? LDBL_MANT_DIG : 0;
  value = fraction_of(shift ? value * power_of_two(shift) : value, exponent);
  *exponent -= shift;
  return value;
}

/* One product of long doubles is exact for the narrower types, so they are rounded once. */
#define NARROW_SCALING(type, suffix)                                                               \
  static type scaled##suffix(type value, long by) {                                                \
    return value * power_of_two(by < -4000 ? -4000 : by > 4000 ? 4000 : by);                       \
  }

NARROW_SCALING(float, f)
NARROW_SCALING(double, )

static long double scaledl(long double value, long by) {
  int exponent;
  value = frexpl(value, &exponent);
  by = (by < -50000 ? -50000 : by > 50000 ? 50000 : by) + exponent;
  by = by < -20000 ? -20000 : by > 20000 ? 20000 : by;
  return value * power_of_two(by / 2) * power_of_two(by - by / 2);
}

#define FOR_TYPE(type, suffix, TYPE)                                                               \
  type scalbln##suffix(type value, long by) {                                                      \
    type result = scaled##suffix(value, by);                                                       \
    note(ERANGE, !!isfinite(value) & (value != 0) & (!!isinf(result) | (result == 0)));            \
    return result;                                                                                 \
  }                                                                                                \
                                                                                                   \
  type scalbn##suffix(type value, int by) { return scalbln##suffix(value, by); }                   \
  type ldexp##suffix(type value, int by) { return scalbln##suffix(value, by); }                    \
                                                                                                   \
  int ilogb##suffix(type value) {                                                                  \
    int exponent;                                                                                  \
    frexp##suffix(value, &exponent);                                                               \
    note(EDOM, !isfinite(value) | (value == 0));                                                   \
    return isinf(value) ? INT_MAX : (!!isnan(value) | (value == 0)) ? INT_MIN : exponent - 1;      \
  }                                                                                                \
                                                                                                   \
  type logb##suffix(type value) {                                                                  \
    if (!isfinite(value))                                                                          \
      return value * value;                                                                        \
    return value == 0 ? -INFINITY : (type)ilogb##suffix(value);                                    \
  }                                                                                                \
                                                                                                   \
  type fdim##suffix(type left, type right) {                                                       \
    type difference = left <= right ? 0 : left - right;                                            \
    note(ERANGE, !!isinf(difference) & !isinf(left) & !isinf(right));                              \
    return difference;                                                                             \
  }                                                                                                \
                                                                                                   \
  type remainder##suffix(type dividend, type divisor) {                                            \
    type size = fabs##suffix(divisor);                                                             \
    type rest = fabs##suffix(fmod##suffix(dividend, size <= TYPE##_MAX / 2 ? 2 * size              \
                                                    : size == size         ? INFINITY              \
                                                                           : size));                       \
    if (isnan(rest))                                                                               \
      return fmod##suffix(dividend, divisor);                                                      \
    bool is_odd = rest >= size;                                                                    \
    rest = is_odd ? rest - size : rest;                                                            \
    rest = ((rest > size - rest) | (is_odd & (rest == size - rest))) ? rest - size : rest;         \
    return signbit(dividend) ? -rest : rest;                                                       \
  }                                                                                                \
                                                                                                   \
  type drem##suffix(type dividend, type divisor) { return remainder##suffix(dividend, divisor); }  \
                                                                                                   \
  type nexttoward##suffix(type from, long double to) {                                             \
    if (isunordered(from, to))                                                                     \
      return from + to;                                                                            \
    if (from == to)                                                                                \
      return to;                                                                                   \
    bool grows = (to > from) == (from > 0);                                                        \
    int exponent;                                                                                  \
    type fraction = frexp##suffix(fabs##suffix(from), &exponent);                                  \
    type step = scaled##suffix(1, exponent - TYPE##_MANT_DIG - (!grows & (fraction == 0.5)));      \
    step = from == 0 ? TYPE##_TRUE_MIN : fmax##suffix(step, TYPE##_TRUE_MIN);                      \
    type next = isinf(from) ? TYPE##_MAX : fabs##suffix(to > from ? from + step : from - step);    \
    note(ERANGE, (from != 0) & !isnormal(next));                                                   \
    return copysign##suffix(next, from == 0 ? (to > 0 ? 1 : -1) : from);                           \
  }                                                                                                \
                                                                                                   \
  type nextafter##suffix(type from, type to) { return nexttoward##suffix(from, to); }              \
                                                                                                   \
  type nan##suffix(const char *payload) {                                                          \
    char text[strlen(payload) + sizeof "nan()"], *end;                                             \
    stpcpy(stpcpy(stpcpy(text, "nan("), payload), ")");                                            \
    type value = _Generic(value, float: strtof, double: strtod, default: strtold)(text, &end);     \
    return *end ? NAN : value;                                                                     \
  }

FOR_TYPE(float, f, FLT)
FOR_TYPE(double, , DBL)
FOR_TYPE(long double, l, LDBL)
