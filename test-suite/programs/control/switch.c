// paths: 4
// complete: yes
// A switch forks once for each destination that is feasible, however many cases lead there.
#include <klee/klee.h>

int main(void) {
  switch (klee_range(-5, 100, "value")) {
  case -1:
  case 0:
  case 1:
  case 50:
    return 1;
  case 2:
    return 2;
  case 99:
    return 3;
  case 100:
    klee_abort();
  }
  return 0;
}
