// complete-runs: 3 of 3
// KLEE folds cheap branches even without --optimize, but never a shift or a division that may fault.
// RUN: %clang %s -o a.bc
// RUN: %klee a.bc 2>&1 | %check -DPATHS=6
// RUN: %klee --compat a.bc 2>&1 | %check -DPATHS=3
// RUN: %klee --compat --keep-branches a.bc 2>&1 | %check -DPATHS=6
// CHECK-NOT: ERROR
// CHECK: done: completed paths = [[PATHS]]{{$}}
#include <klee/klee.h>

int main(void) {
  int width = klee_int("width"), height = klee_int("height");
  unsigned distance = klee_int("distance");
  int has_area = width > 0 && height > 0;
  if (klee_int("is_idle"))
    return has_area;
  return distance < 32 ? 1u << distance : 0;
}
