/* musl's exp, with glibc's errno also where the result only just leaves the range. */
#define exp __musl_exp
#include <math/exp.c>
#undef exp
#include <errno.h>

double exp(double exponent) {
  double result = __musl_exp(exponent);
  if ((isinf(result) || result == 0) && isfinite(exponent))
    errno = ERANGE;
  return result;
}
