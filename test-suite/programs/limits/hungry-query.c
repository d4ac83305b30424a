// complete-runs: 0 of 1
// --max-memory also holds inside one query, which fails alone and is counted.
// RUN: %clang %s -o a.bc
// RUN: /usr/bin/time -f %%M -o peak klee --max-memory=200 --disable-solver-stage=sat a.bc 2>&1 | %check
// RUN: test $(< peak) -lt $((250 * 1024))
// CHECK: it needs more memory than --max-memory allows
// CHECK: solver gave no answer
#include <klee/klee.h>

int main(void) {
  unsigned long x, y;
  klee_make_symbolic(&x, sizeof x, "x");
  klee_make_symbolic(&y, sizeof y, "y");
  for (int round = 0; round < 30; round++) {
    x = x * y + (x >> 7);
    y ^= x >> 3;
  }
  if (x == 0x123456789abcdef1) return 1;
}
