// complete-runs: 1 of 1
// Clang 19 cannot read later bitcode, so a finding in it is built natively by its own clang.
// RUN: clang-22 -c -g -emit-llvm -I%include %s -o a.bc && %klee a.bc
// RUN: %status 2 klee --reproduce klee-last/*.ptr.err 2>&1 | %check
// CHECK: AddressSanitizer: stack-buffer-overflow
// CHECK: KLEE: confirmed natively
#include <klee/klee.h>

static void put(char *to, int at) { to[at] = 1; }

int main(void) {
  char buffer[4];
  put(buffer, klee_range(0, 5, "at"));
}
