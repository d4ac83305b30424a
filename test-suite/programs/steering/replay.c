// complete-runs: 1 of 4
// A test replays concretely in the engine, and a path file leads along its path alone.
// RUN: %clang %s -o a.bc
// RUN: %klee --write-paths --write-sym-paths --write-cov --output-dir=all a.bc
// RUN: %klee --replay-ktest-dir=all a.bc 2>&1 | grep ^side | sort | xargs | grep -x 'side:0 side:1'
// RUN: for test in 1 2; do \
// RUN:   %klee --replay-path=all/test00000$test.path --write-paths --output-dir=out$test a.bc; \
// RUN:   cmp all/test00000$test.path out$test/test000001.path; \
// RUN:   test ! -e out$test/test000002.ktest; \
// RUN: done
// RUN: cat all/*.sym.path | sort | xargs | grep -x '0 1'
// RUN: test "$(cat all/*.cov | grep -c 'replay.c:21$')" = 1
// RUN: echo 2 >bad.path && %status 1 %klee --replay-path=bad.path a.bc 2>&1 | grep 'bad.path:1:'
#include <klee/klee.h>

int main(void) {
  int side = 0;
  for (int i = 0; i < 2; i++)
    side *= 2;
  if (klee_int("value") == 31337)
    side = 1;
  klee_print_expr("side", side);
  return 0;
}
