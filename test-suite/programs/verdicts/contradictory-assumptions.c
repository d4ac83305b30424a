// status: 1 3
// No input meets both assumptions, so nothing was checked.
#include <klee/klee.h>
#include <stdlib.h>

static void require(int condition) { klee_assume(condition); }

int main(void) {
  int count = klee_int("count");
  require(count > 10);
  require(count < 5);
  abort();
}
