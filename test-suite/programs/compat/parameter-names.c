// complete-runs: 2 of 2
// KLEE's stack traces name only the parameters that the IR names.
// RUN: %clang -fdiscard-value-names %s -o a.bc
// RUN: %klee a.bc | grep -F 'in show(depth=3)'
// RUN: %klee --compat a.bc | grep -F 'in show(3)'
#include <klee/klee.h>

void show(int depth) { klee_stack_trace(); }

int main(void) { show(3); }
