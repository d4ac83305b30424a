// each-cflags: -O0 | -O2 -frounding-math | -fno-builtin | -m32 -msse2 -mfpmath=sse
// paths: 1
// complete: yes
// In each rounding mode, rint and its kin give the processor's results and flags.
// RUN: KTEST_FILE=out/test000001.ktest ./native | diff - stdout
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#define NOTE(Type, expression)                                                                     \
  do {                                                                                             \
    feclearexcept(FE_ALL_EXCEPT);                                                                  \
    volatile Type result = (expression);                                                           \
    int flags = fetestexcept(FE_ALL_EXCEPT);                                                       \
    for (int index = 0; index < sizeof result && index < 10; index++)                              \
      digest = digest * 1000003 + ((volatile unsigned char *)&result)[index];                      \
    digest = digest * 61 + flags;                                                                  \
  } while (0)

#define ALL(Type, suffix)                                                                          \
  do {                                                                                             \
    static volatile Type values[] = {0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.7, 7, 1e-30, 3e9, -1e30};    \
    unsigned long long digest = 0;                                                                 \
    for (int at = 0; at < sizeof values / sizeof *values; at++) {                                  \
      NOTE(Type, rint##suffix(values[at]));                                                        \
      NOTE(Type, nearbyint##suffix(values[at]));                                                   \
      NOTE(long, lrint##suffix(values[at]));                                                       \
      NOTE(long long, llrint##suffix(values[at]));                                                 \
      volatile Type lower = floor##suffix(values[at]);                                             \
      digest += lower < values[at];                                                                \
    }                                                                                              \
    printf("%llx\n", digest);                                                                      \
  } while (0)

int main(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int mode = 0; mode < 4; mode++) {
    fesetround(modes[mode]);
    ALL(float, f);
    ALL(double, );
    ALL(long double, l);
  }
  return 0;
}
