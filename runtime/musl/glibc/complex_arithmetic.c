/* The multiplication and division of complex numbers that compilers call, after Annex G of C11. */
#include <math.h>

/* An infinite part becomes 1 and any other 0, with its sign. */
#define DIRECTION(part) __builtin_copysignl(isinf(part) ? 1 : 0, part)
#define ZERO_IF_NAN(part) (isnan(part) ? __builtin_copysignl(0, part) : (part))

/* The operands are a + bi and c + di. */
#define FOR_TYPE(type, suffix, multiply, divide)                                                   \
  type _Complex multiply(type a, type b, type c, type d) {                                         \
    type real = a * c - b * d, imaginary = a * d + b * c;                                          \
    if (!isnan(real) || !isnan(imaginary))                                                         \
      return __builtin_complex(real, imaginary);                                                   \
    int left_is_infinite = isinf(a) || isinf(b), right_is_infinite = isinf(c) || isinf(d);         \
    if (!left_is_infinite && !right_is_infinite && !isinf(a * c) && !isinf(b * d) &&               \
        !isinf(a * d) && !isinf(b * c))                                                            \
      return __builtin_complex(real, imaginary);                                                   \
    a = left_is_infinite ? DIRECTION(a) : ZERO_IF_NAN(a);                                          \
    b = left_is_infinite ? DIRECTION(b) : ZERO_IF_NAN(b);                                          \
    c = right_is_infinite ? DIRECTION(c) : ZERO_IF_NAN(c);                                         \
    d = right_is_infinite ? DIRECTION(d) : ZERO_IF_NAN(d);                                         \
    return __builtin_complex(INFINITY * (a * c - b * d), INFINITY * (a * d + b * c));              \
  }                                                                                                \
                                                                                                   \
  type _Complex divide(type a, type b, type c, type d) {                                           \
    type exponent = logb##suffix(fmax##suffix(fabs##suffix(c), fabs##suffix(d)));                  \
    int scale = isfinite(exponent) ? -(int)exponent : 0;                                           \
    c = scalbn##suffix(c, scale);                                                                  \
    d = scalbn##suffix(d, scale);                                                                  \
    type norm = c * c + d * d, factor;                                                             \
    type real = scalbn##suffix((a * c + b * d) / norm, scale);                                     \
    type imaginary = scalbn##suffix((b * c - a * d) / norm, scale);                                \
    if (!isnan(real) || !isnan(imaginary))                                                         \
      return __builtin_complex(real, imaginary);                                                   \
    if (norm == 0 && (!isnan(a) || !isnan(b))) {                                                   \
      factor = copysign##suffix(INFINITY, c);                                                      \
      return __builtin_complex(factor * a, factor * b);                                            \
    }                                                                                              \
    if ((isinf(a) || isinf(b)) && isfinite(c) && isfinite(d)) {                                    \
      a = DIRECTION(a), b = DIRECTION(b), factor = INFINITY;                                       \
    } else if (exponent == INFINITY && isfinite(a) && isfinite(b)) {                               \
      c = DIRECTION(c), d = DIRECTION(d), factor = 0;                                              \
    } else {                                                                                       \
      return __builtin_complex(real, imaginary);                                                   \
    }                                                                                              \
    return __builtin_complex(factor * (a * c + b * d), factor * (b * c - a * d));                  \
  }

FOR_TYPE(float, f, __mulsc3, __divsc3)
FOR_TYPE(double, , __muldc3, __divdc3)
FOR_TYPE(long double, l, __mulxc3, __divxc3)
