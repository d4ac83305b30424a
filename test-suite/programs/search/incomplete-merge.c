// complete-runs: 0 of 1
// With --use-incomplete-merge, a path that never arrives does not hold the others back.
// RUN: %clang %s -o a.bc
// RUN: %klee --use-merge --use-incomplete-merge --debug-log-incomplete-merge \
// RUN:   --max-instructions=200000 a.bc 2>&1 | %check
// CHECK: Preemptively releasing states
// CHECK: completed paths = 1
#include <klee/klee.h>

int main(void) {
  int value = klee_int("value");
  klee_open_merge();
  if (value == 7)
    for (;;) {
    }
  klee_close_merge();
  return 0;
}
