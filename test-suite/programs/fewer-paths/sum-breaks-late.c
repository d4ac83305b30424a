// klee: --only-output-states-covering-new
// status: 2
// The sum is constant in all rounds but one, so induction must fail.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned total = klee_int("total"), moved = 0, left = total;
  while (left > 0) {
    if (left != 3000000000u) moved++;
    left--;
    if (moved > 50) return 0;
  }
  assert(moved == total);
  if (total == 37) assert(moved != 37); //~ assert
}
