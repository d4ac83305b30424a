// each-cflags: -O0 | -O2
// paths: 1
// complete: yes
// A product and a sum round once in a function that is compiled for FMA, and else twice.
#include <klee/klee.h>

__attribute__((noinline, target("fma"))) static double fused(double x, double y) { return x * x + y; }
__attribute__((noinline)) static double apart(double x, double y) { return x * x + y; }

int main(void) {
  volatile double x = 1 + 0x1p-30, y = -(1 + 0x1p-29);
  if (fused(x, y) != 0x1p-60 || apart(x, y) != 0)
    klee_abort();
}
