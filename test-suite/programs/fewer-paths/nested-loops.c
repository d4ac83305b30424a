// klee: --only-output-states-covering-new
// status: 2
// A short loop inside a long one.
#include <klee/klee.h>
#include <stdlib.h>
int main(void) {
  unsigned n = klee_int("n"); unsigned long t = 0;
  for (unsigned i = 0; i < n; i++) for (int j = 0; j < 3; j++) t += 2;
  if (t == 6000000000) abort(); //~ abort
}
