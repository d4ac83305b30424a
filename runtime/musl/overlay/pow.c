/* musl's pow, with glibc's errno also where the result only just leaves the range. */
#define pow __musl_pow
#include <math/pow.c>
#undef pow
#include <errno.h>

double pow(double base, double exponent) {
  double result = __musl_pow(base, exponent);
  if ((isinf(result) || (result == 0 && base != 0)) && isfinite(base) && isfinite(exponent))
    errno = ERANGE;
  return result;
}
