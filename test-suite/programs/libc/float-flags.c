// cflags: -frounding-math -ffp-exception-behavior=strict
// paths: 1
// complete: yes
// Roots, comparisons, conversions and the errors of libm raise the flags that they natively do.
// RUN: KTEST_FILE=out/test000001.ktest ./native | diff - stdout
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { ERRORS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, COUNT = 10 };

#define SHOW(wanted, expression)                                                                   \
  do {                                                                                             \
    feclearexcept(FE_ALL_EXCEPT);                                                                  \
    volatile __auto_type result = (expression);                                                    \
    printf(" %x", fetestexcept(wanted));                                                           \
  } while (0)

int main(void) {
  static volatile double values[COUNT] = {0, 1, -1, 2, 4, -0.5, 1e3, -1e3, INFINITY, NAN};
  for (int index = 0; index < COUNT; index++) {
    double value = values[index];
    SHOW(FE_INEXACT | (isnan(value) ? 0 : ERRORS), sqrt(value));
    SHOW(FE_ALL_EXCEPT, value < 1);
    SHOW(FE_ALL_EXCEPT, value == 1);
    if (isfinite(value))
      SHOW(FE_ALL_EXCEPT, (int)value);
    SHOW(ERRORS | FE_UNDERFLOW, log(value));
    SHOW(ERRORS | FE_UNDERFLOW, exp(value));
    for (int other = 0; other < COUNT; other++)
      SHOW(ERRORS, pow(value, values[other]));
    puts("");
  }
  static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  for (int mode = 0; mode < 4; mode++) {
    fesetround(modes[mode]);
    union {
      double value;
      unsigned long long bits;
    } root = {sqrt(values[3])};
    printf("%d %llx\n", FLT_ROUNDS, root.bits);
  }
}
