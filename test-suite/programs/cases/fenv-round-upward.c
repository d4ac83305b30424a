// cflags: -frounding-math
// errors: assert
// complete: yes
// Interval arithmetic: the two directed roundings of a quotient differ unless it is exact.
#include <assert.h>
#include <fenv.h>
#include <klee/klee.h>

int main(void) {
  unsigned char parts;
  klee_make_symbolic(&parts, sizeof parts, "parts");
  volatile float whole = parts, three = 3;
  fesetround(FE_DOWNWARD);
  volatile float low = whole / three;
  fesetround(FE_UPWARD);
  volatile float high = whole / three;
  fesetround(FE_TONEAREST);
  if (low > high)
    klee_abort();
  if (low < high)
    assert(0 && "goal");
  return 0;
}
