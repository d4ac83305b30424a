// klee: --only-output-states-covering-new
// status: 0
// stderr: with induction over loops
// What one variable loses the other gains, in any number of rounds.
#include <klee/klee.h>
#include <assert.h>
int main(void) {
  unsigned n = klee_int("n"), x = 0, y = n;
  while (y > 0) { x++; y--; }
  assert(x == n);
}
