// timeout: 200
// complete-runs: 4 of 4
// The concrete search changes neither the paths nor the verdict of a run that ends, a run with it
// repeats exactly, and no value that it compares with leaves the environment for a test.
// RUN: %clang %s -o a.bc
// RUN: explore() { Z=SECRET klee --log=klee::search=debug --only-output-states-covering-new \
// RUN:   --fewer-paths=false --posix-runtime --output-dir=$1 "${@:2}" a.bc 2>$1.log; } && \
// RUN:   explore with && explore again && explore without --concrete-search=false && explore two --jobs=2
// RUN: grep -q 'runs=[1-9]' with.log && not grep -q 'runs=[1-9]' without.log
// RUN: for run in with without two; do %check <$run.log; done
// RUN: diff <(cat with/*.ktest | od -c) <(cat again/*.ktest | od -c)
// RUN: not grep -r SECR with
// CHECK: divide by zero
// CHECK: completed paths = 32767
// CHECK-NEXT: partially completed paths = 1
// CHECK: exploration complete
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char input[15];
  int high = 0;
  klee_make_symbolic(input, sizeof input, "input");
  if (getenv("A_LONG_NAME")) return 1;
  for (int at = 0; at < 15; at++)
    if (input[at] > 100) high++;
  return 1 / (15 - high);
}
