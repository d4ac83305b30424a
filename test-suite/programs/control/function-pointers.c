// paths: 3
// errors: exec
// complete: yes
// A symbolic function pointer forks once for each target, and once for none.
#include <klee/klee.h>

static int none(void) { return 0; }
static int one(void) { return 1; }
static int two(void) { return 2; }

int main(void) {
  int (*table[])(void) = {none, one, two, 0};
  int index = klee_range(0, 4, "index");
  if (table[index]() != index)
    klee_abort();
  return 0;
}
