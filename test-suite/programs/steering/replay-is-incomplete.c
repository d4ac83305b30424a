// complete-runs: 1 of 3
// A replay follows one path, and says so.
// RUN: %clang %s -o a.bc
// RUN: %klee --write-paths --output-dir=all a.bc
// RUN: %klee --replay-ktest-file=all/test000001.ktest a.bc 2>&1 | grep 'symbolic value fixed (replayed test)'
// RUN: %klee --replay-path=all/test000001.path a.bc 2>&1 | grep 'fork skipped (--replay-path)'
#include <klee/klee.h>

int main(void) {
  if (klee_int("input") > 5)
    return 1;
}
