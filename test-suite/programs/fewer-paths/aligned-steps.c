// klee: --only-output-states-covering-new
// status: 2
// Steps that are multiples of 1,024 keep ten bits, and not the eleventh.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  unsigned address = 5;
  for (unsigned round = 0; klee_int("goes on"); round++) {
    address += (unsigned)klee_int("pages") << 10;
    assert(address % 1024 == 5);
  }
  assert(address % 2048 == 5); //~ assert
}
