// paths: 1
// each-clang: 13 | 16 | 19 | 22
// each-cflags: -O0 | -O2
// complete: yes
// The ways in which arguments and results travel.
#include "inputs/check.h"
#include <stdarg.h>

struct small { char tag; float weight; long number; };
struct large { long numbers[5]; };
struct floats { float x, y, z; };

#define OPAQUE __attribute__((noinline))

OPAQUE struct small next(struct small value) {
  return (struct small){value.tag + 1, value.weight, value.number - 1};
}

OPAQUE struct large overwrite(struct large value) {
  value.numbers[4] = value.numbers[0];
  return value;
}

OPAQUE struct floats swap(struct floats value) { return (struct floats){value.z, value.y, value.x}; }

// Reads its arguments twice.
OPAQUE long sum_twice(const char *kinds, ...) {
  va_list lists[2];
  va_start(lists[0], kinds);
  va_copy(lists[1], lists[0]);
  long sum = 0;
  for (int round = 0; round < 2; round++) {
    for (const char *kind = kinds; *kind; kind++)
      switch (*kind) {
      case 'i': sum += va_arg(lists[round], int); break;
      case 'd': sum += (long)va_arg(lists[round], double); break;
      case 'D': sum += (long)va_arg(lists[round], long double); break;
      case 's': sum += va_arg(lists[round], struct small).number; break;
      case 'l': sum += va_arg(lists[round], struct large).numbers[4]; break;
      }
    va_end(lists[round]);
  }
  return sum;
}

static int twice(int value) { return 2 * value; }
static int negated(int value) { return -value; }
int doubled(int) __attribute__((alias("twice")));
__attribute__((used)) static void *resolve(void) { return negated; }
int chosen(int) __attribute__((ifunc("resolve")));
int (*volatile through_pointer)(int) = chosen;
__attribute__((weak)) int absent(void);

static int was_constructed;
__attribute__((constructor)) static void construct(void) { was_constructed++; }

static void checks(void) {
  struct small small = next(HIDE(struct small, {'a', 1.5, 7}));
  CHECK(small.tag == 'b' && small.weight == 1.5 && small.number == 6);
  struct large large = HIDE(struct large, {{1, 2, 3, 4, 5}});
  CHECK(overwrite(large).numbers[4] == 1 && large.numbers[4] == 5);
  CHECK(swap(HIDE(struct floats, {1, 2, 3})).x == 3);
  CHECK(sum_twice("iisiiidDli", HIDE(int, -1), 2, small, 3, 4, 5, 6.5, 7.5L, large, 8) == 90);

  int (*const functions[])(int) = {twice, negated};
  CHECK(functions[HIDE(int, 1)](4) == -4);
  CHECK(doubled(HIDE(int, 4)) == 8 && chosen(4) == -4 && through_pointer(5) == -5);
  CHECK(!absent && was_constructed == 1);
}
