// klee: --only-output-states-covering-new
// status: 2
// The bug lies behind three billion rounds of a simple loop.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned rounds = klee_int("rounds");
  unsigned long total = 0;
  for (unsigned i = 0; i < rounds; i++) total += 4;
  if (total == 12000000000) abort(); //~ abort
}
