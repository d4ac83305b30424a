// klee: --use-merge --write-program-output
// paths: 2
// complete: yes
// Paths that have printed different text stay apart, so that each test has its own transcript.
// RUN: cat out/*.stdout | sort | %check
// CHECK: high
// CHECK-NEXT: low
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  int input = klee_int("input");
  klee_open_merge();
  if (input > 5)
    printf("high\n");
  else
    printf("low\n");
  klee_close_merge();
}
