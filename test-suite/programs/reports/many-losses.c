// Unfinished paths at many places do not crowd out a loss that more time would not cure.
// RUN: %clang %s -o a.bc
// RUN: %klee --no-check=endless-loop --search=random-state --max-instructions=3000000 --output-dir=out a.bc 2>&1 | %check
// RUN: test $(grep -c 'unfinished at the halt' out/info) = 11
// CHECK:      exploration incomplete:
// CHECK-NEXT: KLEE:   11 places, listed in the info file: path unfinished at the halt (x11)
// CHECK-NEXT: many-losses.c:17: {{.*}}klee_get_value
// CHECK-NOT:  more
#include <klee/klee.h>

#define STAY(number) \
  case number:       \
    for (;;) {}

int main(void) {
  int place = klee_int("place");
  klee_get_value_i32(place);
  switch (place) {
    STAY(0)
    STAY(1)
    STAY(2)
    STAY(3)
    STAY(4)
    STAY(5)
    STAY(6)
    STAY(7)
    STAY(8)
    STAY(9)
    STAY(10)
  }
}
