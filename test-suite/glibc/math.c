/* libm and the arithmetic of complex numbers, to the last bit and with errno. */
#include "case.h"
#include <complex.h>
#include <float.h>
#include <math.h>

static long double any_real(void) {
  static const long double edges[] = {0,
                                      1,
                                      2,
                                      0.5,
                                      1.5,
                                      2.5,
                                      3,
                                      10,
                                      M_PI,
                                      1e22,
                                      710,
                                      89,
                                      11357,
                                      0x1p31,
                                      0x1p63,
                                      INFINITY,
                                      NAN,
                                      FLT_MAX,
                                      FLT_MIN,
                                      FLT_TRUE_MIN,
                                      DBL_MAX,
                                      DBL_MIN,
                                      DBL_TRUE_MIN,
                                      LDBL_MAX,
                                      LDBL_MIN,
                                      LDBL_TRUE_MIN};
  long double size =
      below(2) ? PICK(edges)
               : (long double)random_bits() / (1ULL << between(40, 63)) / ONE_OF(1, 3, 1000);
  return below(3) ? size : -size;
}

/* Which NaN an operation gives depends on the order of its operands, which compilers choose. */
#define SHOW(expression)                                                                           \
  ({                                                                                               \
    __auto_type shown = expression;                                                                \
    shown != shown ? SAY("nan") : SAY("%La", (long double)shown);                                  \
  })

/* Runs `DO` for the three types, with `x`, `y` and `z` of each. */
#define WITH(type, function, DO)                                                                   \
  CASE(#function, type x = a, y = b, z = c, out = 7, other = 7; int whole = 7;                     \
       SHOW(x), SHOW(y), NUMBER(n), errno = 0, DO(function))
#define NARROW(name, DO)                                                                           \
  WITH(float, name##f, DO);                                                                        \
  WITH(double, name, DO)
#define ALL(name, DO)                                                                              \
  NARROW(name, DO);                                                                                \
  WITH(long double, name##l, DO)

#define UNARY(function) SHOW(function(x))
#define BINARY(function) SHOW(function(x, y))
#define TERNARY(function) SHOW(z), SHOW(function(x, y, z))
#define SCALING(function) SHOW(function(x, n))
#define TOWARD(function) SHOW(b), SHOW(function(x, b))
#define TO_INTEGER(function) NUMBER((function)(x))
#define TO_TRUTH(function) NUMBER(!!function(x))
#define IN_RANGE(function) NUMBER(fabsl(x) < 0x1p30 ? function(x) : 0)
#define ZEROS_APART(function) SHOW(x == 0 && y == 0 ? 0 : function(x, y))
#define WITH_INTEGER(function) SHOW(function(x, &whole)), NUMBER(whole)
#define WITH_REAL(function) SHOW(function(x, &out)), SHOW(out)

static void exact(long double a, long double b, long double c, int n) {
  ALL(fabs, UNARY);
  ALL(floor, UNARY);
  ALL(ceil, UNARY);
  ALL(trunc, UNARY);
  ALL(round, UNARY);
  ALL(roundeven, UNARY);
  ALL(rint, UNARY);
  ALL(nearbyint, UNARY);
  ALL(sqrt, UNARY);
  ALL(logb, UNARY);
  ALL(copysign, BINARY);
  ALL(fmod, BINARY);
  ALL(fdim, BINARY);
  ALL(remainder, BINARY);
  ALL(drem, BINARY);
  ALL(nextafter, BINARY);
  ALL(nexttoward, TOWARD);
  ALL(fma, TERNARY);
  ALL(fmin, ZEROS_APART);
  ALL(fmax, ZEROS_APART);
  ALL(ldexp, SCALING);
  ALL(scalbn, SCALING);
  ALL(scalbln, SCALING);
  ALL(frexp, WITH_INTEGER);
  ALL(modf, WITH_REAL);
  ALL(ilogb, TO_INTEGER);
  ALL(lrint, IN_RANGE);
  ALL(llrint, IN_RANGE);
  ALL(lround, IN_RANGE);
  ALL(llround, IN_RANGE);
  ALL(__fpclassify, TO_INTEGER);
  ALL(__signbit, TO_TRUTH);
  ALL(__isinf, TO_INTEGER);
  ALL(__isnan, TO_TRUTH);
  ALL(__finite, TO_TRUTH);
  ALL(finite, TO_TRUTH);
  ALL(isinf, TO_INTEGER);
#define IS_NAN(function) NUMBER(!!(function)(x))
  ALL(isnan, IS_NAN);

#define PARTS(call)                                                                                \
  ({                                                                                               \
    __auto_type both = call;                                                                       \
    SHOW(__real__ both), SHOW(__imag__ both);                                                      \
  })
#define POINT __builtin_complex(x, y)
#define ON_COMPLEX(function) PARTS(function(POINT))
#define PRODUCT(function) SHOW(z), PARTS(POINT *__builtin_complex(z, x))
  ALL(creal, ON_COMPLEX);
  ALL(cimag, ON_COMPLEX);
  ALL(conj, ON_COMPLEX);
  ALL(cproj, ON_COMPLEX);
  ALL(product, PRODUCT);

  const char *payload = joined("0|1|0x|7f|z|)|99999999", 3);
  float narrow = nanf(payload);
  double middle = nan(payload);
  long double wide = nanl(payload);
  CASE("nan", say_text(payload), say_bytes(&narrow, 4), say_bytes(&middle, 8),
       say_bytes(&wide, 10));
}

/* The functions of runtime/musl/exports/inexact, which are the host's own. */
static void inexact(long double a, long double b, long double c, int n) {
  ALL(acos, UNARY);
  ALL(acosh, UNARY);
  ALL(asin, UNARY);
  ALL(asinh, UNARY);
  ALL(atan, UNARY);
  ALL(atanh, UNARY);
  ALL(cos, UNARY);
  ALL(cosh, UNARY);
  ALL(sin, UNARY);
  ALL(sinh, UNARY);
  ALL(tan, UNARY);
  ALL(tanh, UNARY);
  ALL(exp, UNARY);
  ALL(exp2, UNARY);
  ALL(exp10, UNARY);
  ALL(expm1, UNARY);
  ALL(log, UNARY);
  ALL(log2, UNARY);
  ALL(log10, UNARY);
  ALL(log1p, UNARY);
  ALL(cbrt, UNARY);
  ALL(erf, UNARY);
  ALL(erfc, UNARY);
  ALL(tgamma, UNARY);
  ALL(atan2, BINARY);
  ALL(pow, BINARY);
  ALL(hypot, BINARY);
  NARROW(j0, UNARY);
  NARROW(j1, UNARY);
  NARROW(y0, UNARY);
  NARROW(y1, UNARY);
  NARROW(significand, UNARY);
  NARROW(scalb, BINARY);
#define BESSEL(function) SHOW(function(n % 5, x))
#define GAMMA(function) SHOW(function(x)), NUMBER(signgam)
#define SINE_AND_COSINE(function) function(x, &out, &other), SHOW(out), SHOW(other)
#define QUOTIENT(function) SHOW(function(x, y, &whole)), NUMBER(whole)
  NARROW(jn, BESSEL);
  NARROW(yn, BESSEL);
  ALL(lgamma, GAMMA);
  ALL(sincos, SINE_AND_COSINE);
  ALL(remquo, QUOTIENT);
  WITH(float, lgammaf_r, WITH_INTEGER);
  WITH(double, lgamma_r, WITH_INTEGER);
  WITH(long double, lgammal_r, WITH_INTEGER);

  NARROW(cabs, ON_COMPLEX);
  NARROW(carg, ON_COMPLEX);
  NARROW(cexp, ON_COMPLEX);
  NARROW(clog, ON_COMPLEX);
  NARROW(csqrt, ON_COMPLEX);
  NARROW(cacos, ON_COMPLEX);
  NARROW(cacosh, ON_COMPLEX);
  NARROW(casin, ON_COMPLEX);
  NARROW(casinh, ON_COMPLEX);
  NARROW(catan, ON_COMPLEX);
  NARROW(catanh, ON_COMPLEX);
  NARROW(ccos, ON_COMPLEX);
  NARROW(ccosh, ON_COMPLEX);
  NARROW(csin, ON_COMPLEX);
  NARROW(csinh, ON_COMPLEX);
  NARROW(ctan, ON_COMPLEX);
  NARROW(ctanh, ON_COMPLEX);
#define POWER(function) SHOW(z), PARTS(function(POINT, __builtin_complex(z, x)))
#define DIVISION(function) SHOW(z), PARTS(POINT / __builtin_complex(z, x))
  NARROW(cpow, POWER);
  ALL(division, DIVISION);
}

static void run(void) {
  REPEAT(25) {
    long double a = any_real(), b = any_real(), c = any_real();
    int n =
        below(2) ? between(-70, 70) : ONE_OF(-1074, -150, 1024, -16440, 16384, INT_MAX, INT_MIN);
    exact(a, b, c, n);
    /* With 32 bits, each of these calls is a loss. */
    if (sizeof(long) == 8)
      inexact(a, b, c, n);
  }
}
