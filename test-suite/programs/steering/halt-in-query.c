// A time limit, a query's own limit and Ctrl-C each stop a query that would not end.
// RUN: %clang %s -o a.bc
// RUN: klee --max-time=1s --output-dir=time a.bc 2>&1 | %check
// CHECK: HaltTimer invoked
// CHECK: halting execution, dumping remaining states
// CHECK: exploration incomplete
// RUN: test -e time/test000001.ktest
// RUN: timeout --preserve-status --foreground -s INT 2 klee --search=dfs --output-dir=signal a.bc 2>&1 | grep ctrl-c
// RUN: test -e signal/test000001.ktest && test -e signal/test000001.early
// RUN: klee --max-solver-time=300ms --output-dir=query a.bc 2>stderr
// RUN: grep 'Query timed out (fork)' query/*.solver.err
// RUN: grep 'done: completed paths = 1' stderr && grep 'solver gave no answer' stderr
#include <klee/klee.h>
#include <stdint.h>

int main(void) {
  uint64_t input, state = 0;
  klee_make_symbolic(&input, sizeof input, "input");
  for (int round = 0; round < 8; round++)
    state = (state ^ state >> 29 ^ input) * 0x9E3779B97F4A7C15u * (input | 1);
  if (state == 0x123456789ABCDEF0u)
    return 1;
  return 0;
}
