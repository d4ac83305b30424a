// paths: 2
// complete: yes
// A pointer that passed through xor has no origin, and is resolved by its address.
#include <klee/klee.h>
#include <stdint.h>

static int left = 1, right = 2;

int main(void) {
  uintptr_t link = (uintptr_t)&left ^ (uintptr_t)&right;
  uintptr_t side = klee_choose(2);
  int *pointer = (int *)((link & -side) ^ (uintptr_t)&left);
  if (*pointer != 1 + (int)side)
    klee_abort();
  return 0;
}
