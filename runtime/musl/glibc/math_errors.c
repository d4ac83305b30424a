/* The results of musl's exp, log and pow outside their range or domain, with glibc's errno. */
#include <errno.h>
#include <math.h>
#include <stdint.h>

#define FOR_TYPE(type, suffix)                                                                     \
  static type out_of_range##suffix(uint32_t is_negative, type magnitude) {                         \
    errno = ERANGE;                                                                                \
    return is_negative ? -magnitude : magnitude;                                                   \
  }                                                                                                \
                                                                                                   \
  type __math_oflow##suffix(uint32_t sign) { return out_of_range##suffix(sign, INFINITY); }        \
  type __math_divzero##suffix(uint32_t sign) { return out_of_range##suffix(sign, INFINITY); }      \
  type __math_uflow##suffix(uint32_t sign) { return out_of_range##suffix(sign, 0); }               \
                                                                                                   \
  type __math_invalid##suffix(type operand) {                                                      \
    if (isnan(operand))                                                                            \
      return operand;                                                                              \
    errno = EDOM;                                                                                  \
    return -NAN;                                                                                   \
  }

FOR_TYPE(float, f)
FOR_TYPE(double, )
