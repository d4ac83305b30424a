// A path from which the endless inputs were split off is rebuilt like any other.
// RUN: %clang %s -o a.bc
// RUN: %klee --output-dir=whole a.bc 2>&1 | %check
// RUN: %klee --output-dir=parts --max-instructions=300 --dump-states-on-halt=false a.bc 2> log
// RUN: while ! grep -q 'exploration complete' log; do \
// RUN:   grep 'unfinished at the halt' log; %klee --resume parts 2> log; done
// RUN: %check --check-prefix=END < log && test $(ls parts/*.hang.err | wc -l) = 1
// CHECK: endless-loop.c:[[@LINE+9]]: endless loop
// CHECK: completed paths = 3
// CHECK: exploration complete
// END: completed paths = 3
#include <klee/klee.h>

int main(void) {
  unsigned char step = klee_range(0, 4, "step");
  // No branch tells the steps apart before many rounds have passed.
  for (unsigned at = 0; at < 120; at += step) {}
}
