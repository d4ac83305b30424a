// klee: --only-output-states-covering-new
// status: 0
// paths: 0
// Events never end, but the controller has few states, and none is the bad one.
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  int is_open = 0, is_moving = 0, floor = 0;
  for (;;) {
    switch (klee_range(0, 5, "event")) {
    case 0: if (!is_moving) is_open = 1; break;
    case 1: is_open = 0; break;
    case 2: if (!is_open) is_moving = 1; break;
    case 3: if (is_moving && floor < 20) floor++; break;
    case 4: is_moving = 0; if (floor == 20) floor = 0; break;
    }
    assert(!(is_open && is_moving));
  }
}
