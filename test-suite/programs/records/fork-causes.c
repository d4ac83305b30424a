// complete-runs: 1 of 1
// A fork counts for the question that caused it, not for the function that asked.
// RUN: %clang %s -o a.bc
// RUN: %klee --output-dir=out a.bc
// RUN: klee-stats --table-format=csv --print-columns BrMemOp,BrRealloc,BrFree out | %check
// CHECK: {{^1,1,0$}}
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char *first = calloc(1, 1), *second = calloc(1, 1), *either;
  klee_make_symbolic(&either, sizeof either, "either");
  klee_assume((either == first) | (either == second));
  switch (klee_range(0, 3, "action")) {
  case 0:
    return *either;
  case 1:
    return !realloc(first, klee_range(0, 9, "size"));
  default:
    free(either);
  }
}
