// klee: --only-output-states-covering-new
// status: 2
// The bug lies behind 500 million rounds that count down, after the program has printed.
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  long n; klee_make_symbolic(&n, sizeof n, "n");
  klee_assume(n >= 0); klee_assume(n < (1L << 40));
  long a = 5, b = 0;
  printf("start\n");
  while (n > 0) { a += 3; b -= 2; n--; }
  if (a + b == 500000005) abort(); //~ abort
  return 0;
}
