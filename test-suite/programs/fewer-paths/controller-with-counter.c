// klee: --only-output-states-covering-new
// status: 2
// The states look alike but for a counter on the heap, which opens the door after forty trips.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>

static int *trips;

int main(void) {
  int is_open = 0, is_moving = 0;
  trips = calloc(1, sizeof *trips);
  for (;;) {
    switch (klee_range(0, 4, "event")) {
    case 0: if (!is_moving || *trips == 40) is_open = 1; break;
    case 1: is_open = 0; break;
    case 2: if (!is_open) is_moving = 1; break;
    case 3: if (is_moving && *trips < 40) ++*trips; is_moving = 0; break;
    }
    assert(!(is_open && is_moving)); //~ assert
  }
}
