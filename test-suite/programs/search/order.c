// complete-runs: 4 of 4
// Depth first finishes the newest path first, breadth first the shallowest, and a run repeats itself.
// RUN: %clang %s -o a.bc
// RUN: %klee --search=dfs a.bc 2>&1 | grep ^depth | xargs | grep -x 'depth:3 depth:2 depth:1 depth:0'
// RUN: %klee --search=bfs a.bc 2>&1 | grep ^depth | xargs | grep -x 'depth:0 depth:1 depth:2 depth:3'
// RUN: %klee --output-dir=once a.bc && %klee --output-dir=again a.bc
// RUN: for test in once/*.ktest; do cmp "$test" "again/${test#once/}"; done
#include <klee/klee.h>

int main(void) {
  int depth = 0;
  for (; depth < 3; depth++)
    if (klee_int("stop") > 0)
      break;
  klee_print_expr("depth", depth);
  return 0;
}
