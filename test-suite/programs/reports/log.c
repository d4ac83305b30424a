// complete-runs: 1 of 2
// RUN: %clang %s -o a.bc
// RUN: %klee --search=bfs --max-forks=1 --log=trace a.bc 2>&1 | %check
// CHECK:     INFO klee::run: exploring functions=
// CHECK-DAG: TRACE klee::query: query path=1 answer=sat time={{.*}} at={{.*}}log.c:18
// CHECK-DAG: TRACE klee::fork: forked path={{.*}} cause=Conditional at={{.*}}log.c:18
// CHECK-DAG: DEBUG klee::loss: fork skipped (max-forks reached) path={{.*}}log.c:20
// CHECK-DAG: DEBUG klee::path: ended path={{[12]}} how=Exit
// CHECK:     INFO klee::run: summary written status=Finished
//
// RUN: %klee --log=klee::path=debug a.bc 2> log && test $(grep -c klee:: log) = 3
// RUN: %status 1 %klee --log=verbose a.bc 2>&1 | grep "'verbose' is neither a level"
#include <klee/klee.h>

int main(void) {
  int x = klee_int("x");
  int y = klee_int("y");
  if (x > 3)
    return 1;
  if (y > 3)
    return 2;
  return 0;
}
