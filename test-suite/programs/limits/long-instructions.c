// The fast tier's operations call one another, which must not fill the native stack even in a loop
// whose few instructions are hundreds of operations each.
// RUN: %clang -O1 %s -o a.bc
// RUN: (ulimit -s 512; klee a.bc 2>&1) | %check
// CHECK: completed paths = 1
// CHECK: exploration complete
#include <klee/klee.h>

typedef unsigned Lanes __attribute__((vector_size(4 * 128)));

static volatile Lanes start = {1, 3}, factor = {5, 7};

int main(void) {
  Lanes product = start, by = factor;
#pragma nounroll
  for (int i = 0; i < 2048; i++)
    product *= by;
  start = product;
  // 2048 is a multiple of the order of every odd number modulo 256.
  if (start[0] % 256 != 1 || start[1] % 256 != 3)
    klee_abort();
  return 0;
}
