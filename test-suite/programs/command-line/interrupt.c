// One Ctrl-C halts in order: the endless path gets a test, and the status is 0.
// RUN: %clang %s -o a.bc
// RUN: %klee --no-check=endless-loop --output-dir=out a.bc 2> stderr & \
// RUN:   until grep -qs looping stderr; do kill -0 $!; sleep 0.02; done; kill -INT $!; wait $!
// RUN: %check < stderr && grep 'Execution halting.' out/test000001.early
// CHECK: KLEE: ctrl-c detected, requesting interpreter to halt.
// CHECK: KLEE: done: generated tests = 1
#include <klee/klee.h>

int main(void) {
  volatile unsigned counter = 0;
  klee_warning("looping");
  for (;;) counter++;
}
