// each-cflags: -DSIZE=8 | -DSIZE=200 | -DSIZE=5000
// complete: yes
// A write at a symbolic index changes that element and no other, whatever the array's size.
#include <assert.h>
#include <klee/klee.h>

static int cells[SIZE];

int main(void) {
  int first = klee_range(0, SIZE, "first"), second = klee_range(0, SIZE, "second");
  cells[2] = 5;
  cells[first] = 7;
  cells[3] = 9;
  int expected = second == 3 ? 9 : second == first ? 7 : second == 2 ? 5 : 0;
  if (cells[second] != expected)
    klee_abort();
  assert(cells[SIZE - 1] != 7); //~ assert
  return 0;
}
