// complete-runs: 0 of 2
// RUN: %clang %s -o copy.bc
// RUN: %klee --max-time=1s --output-dir=copy copy.bc 2>&1 | %check
// RUN: %clang -DLOOP %s -o loop.bc
// RUN: %klee --max-time=1s --output-dir=loop loop.bc 2>&1 | %check
// CHECK: halting execution, dumping remaining states
// CHECK: completed paths = 0
// One instruction that would take hours, or for ever, does not keep the run from halting.
#include <klee/klee.h>
#include <string.h>

static char from[1 << 20], to[2 << 20];

int main(void) {
#ifdef LOOP
  __asm__ volatile("1: jmp 1b");
#else
  memcpy(to + klee_range(0, 200, "offset"), from, klee_range(0, sizeof from, "length"));
  memset(to + klee_range(0, 200, "again"), 1, klee_range(0, sizeof from, "count"));
#endif
  return 0;
}
