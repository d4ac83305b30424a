// cflags: -frounding-math
// paths: 1
// complete: yes
// Results and flags of the arithmetic in each rounding mode are the processor's.
// RUN: KTEST_FILE=out/test000001.ktest ./native | diff - stdout
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static unsigned long long digest;

#define NOTE(Type, expression)                                                                     \
  do {                                                                                             \
    feclearexcept(FE_ALL_EXCEPT);                                                                  \
    volatile Type stored = (expression);                                                           \
    int flags = fetestexcept(FE_INEXACT | FE_DIVBYZERO | FE_INVALID);                              \
    Type result = stored;                                                                          \
    unsigned long long bits = 0;                                                                   \
    memcpy(&bits, &result, sizeof result);                                                         \
    digest = (digest * 1000003 + (flags & FE_INVALID ? 0 : bits)) * 61 + flags;                    \
  } while (0)

#define ALL_PAIRS(Type, LIMIT)                                                                     \
  do {                                                                                             \
    static volatile Type values[] = {0, -0.0, 1, -1, 3, -0.1, 1e-9, LIMIT##_MAX, -LIMIT##_MAX,     \
                                     LIMIT##_MIN, LIMIT##_TRUE_MIN, __builtin_inf()};              \
    for (int left = 0; left < 12; left++)                                                          \
      for (int right = 0; right < 12; right++) {                                                   \
        NOTE(Type, values[left] + values[right]);                                                  \
        NOTE(Type, values[left] - values[right]);                                                  \
        NOTE(Type, values[left] * values[right]);                                                  \
        NOTE(Type, values[left] / values[right]);                                                  \
      }                                                                                            \
    NOTE(Type, odd);                                                                               \
    NOTE(Type, (unsigned long)odd);                                                                \
    NOTE(float, tenth);                                                                            \
  } while (0)

int main(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  volatile long odd = -(1L << 60) - 1;
  volatile double tenth = 0.1;
  for (int mode = 0; mode < 4; mode++) {
    fesetround(modes[mode]);
    ALL_PAIRS(float, FLT);
    ALL_PAIRS(double, DBL);
    printf("%llx\n", digest);
  }
  fesetround(FE_TONEAREST);
  feclearexcept(FE_ALL_EXCEPT);
  tenth = sqrt(-tenth);
  printf("%x\n", fetestexcept(FE_INVALID));
  return 0;
}
