// klee: --only-output-states-covering-new --debug-merge-first
// complete: yes
// Both sides of a branch get a test, also if the input that first takes one ends in a known fault.
// RUN: for test in out/*.ktest; do ktest-tool $test | grep 'object 2: int'; done > sides
// RUN: grep ': 0$' sides && grep -v ': 0$' sides
#include <klee/klee.h>

int main(void) {
  unsigned a = klee_int("a"), b = klee_int("b"), dividend;
  if (klee_int("side"))
    dividend = 10;
  else
    dividend = 20;
  return dividend / (a * b >> 20); //~ div
}
