// status: 0
// An integer moved from one global to another by their distance.
#include <stdint.h>

static char from[8], to[8];

int main(void) {
  intptr_t distance = (intptr_t)to - (intptr_t)from;
  *(char *)((intptr_t)from + distance) = 1;
}
