// paths: 0
// partial: 4
// tests: 1
// complete: yes
// One fault on several paths is reported once, unless all are asked for.
#include <klee/klee.h>

int main(void) {
  int count = 0;
  if (klee_int("first"))
    count++;
  if (klee_int("second"))
    count++;
  klee_abort(); //~ abort
}
// RUN: %klee --emit-all-errors --output-dir=all program.bc
// RUN: test "$(ls all/*.abort.err | wc -l)" = 4
// RUN: %status 1 %klee --exit-on-error --output-dir=first program.bc 2>&1 | %check
// CHECK: KLEE: ERROR: EXITING ON ERROR:
// CHECK-NEXT: Error: abort failure
// CHECK-NOT: done
