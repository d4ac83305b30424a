// complete-runs: 2 of 2
// KLEE lets a store to a lane that does not exist miss the vector.
// RUN: %clang %s -o a.bc
// RUN: %klee a.bc 2>&1 | grep 'Out of bounds write when inserting element'
// RUN: %klee --compat --exit-on-error a.bc
#include <assert.h>
#include <klee/klee.h>

typedef short pair __attribute__((vector_size(4)));

int main(void) {
  pair sides = {10, 20};
  int lane = klee_range(0, 5, "lane");
  sides[lane] = 0;
  assert(sides[0] + sides[1] == (lane == 0 ? 20 : lane == 1 ? 10 : 30));
}
