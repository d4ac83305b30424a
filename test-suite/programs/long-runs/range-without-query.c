// klee: --solver-backend=dummy
// paths: 1
// complete: yes
// A halt in a query has the call run again, so one that has made its input must ask none.
// RUN: ktest-tool out/test000001.ktest | %check
// CHECK: num objects: 3
// CHECK: int : 5
// CHECK: int : -9
// CHECK: int : 0
#include <klee/klee.h>

int main(void) {
  klee_range(5, 10, "positive");
  klee_range(-9, -2, "negative");
  klee_choose(3);
  return 0;
}
