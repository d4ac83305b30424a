// A term 100,000 operations deep is evaluated, printed and freed on a small native stack.
// RUN: %clang %s -o a.bc
// RUN: (ulimit -s 1024; klee --write-kqueries --write-smt2s --write-cvcs --output-dir=shown a.bc > out 2> log)
// RUN: grep 'exploration complete' log
// RUN: test "$(wc -c < shown/test000001.kquery)" -gt 1000000
// RUN: %cc %s -o native
// RUN: KTEST_FILE=shown/test000001.ktest ./native | cmp - out
//
// A query on it is refused, since Boolector could not be stopped before it had taken gigabytes.
// RUN: %clang -DSOLVED %s -o b.bc
// RUN: . %S/inputs/peak.sh; peak 500 klee --max-memory=500 --search=dfs \
// RUN:   --disable-solver-stage=guesses b.bc | %check
// CHECK: Query failed (fork): its circuit would take more memory than --max-memory allows
// CHECK: completed paths = 1
// CHECK: solver gave no answer (x1)
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  unsigned hash = klee_int("seed"), concrete = 0;
  for (unsigned i = 0; i < 35000; i++) {
    hash = (hash ^ i) * 33 + (hash >> 3);
    concrete = (concrete ^ i) * 33 + (concrete >> 3);
  }
#ifdef SOLVED
  if (hash == 12345)
    return 1;
#else
  // The first model meets this, so it takes no query.
  klee_assume(hash == concrete);
  printf("%u\n", hash);
#endif
  return 0;
}
