// complete-runs: 3 of 3
// KLEE makes a trap a call of abort, which an alias then catches.
// RUN: %clang %s -o a.bc
// RUN: %klee --function-alias=abort:recover a.bc 2>&1 | grep 'abort failure'
// RUN: %klee --compat --exit-on-error --function-alias=abort:recover a.bc
// RUN: %klee --compat --threads --function-alias=abort:recover a.bc 2>&1 | grep 'abort failure'
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>

static _Atomic int attempts;

void recover(void) {
  assert(attempts == 2);
  exit(0);
}

int main(void) {
  attempts += 2;
  if (klee_int("aborts"))
    abort();
  __builtin_trap();
}
