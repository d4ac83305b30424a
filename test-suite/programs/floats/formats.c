// each-cflags: -DTYPE=float | -DTYPE=double | -DTYPE=__float80 | -DTYPE=__float128 | -DTYPE=_Float16
// paths: 6
// complete: yes
// In every format, each class of value is reached, and its test takes the same path natively.
#include <klee/klee.h>

#define __float80 long double

int main(void) {
  TYPE value;
  int expected;
  klee_make_symbolic(&value, sizeof value, "value");
  klee_make_symbolic(&expected, sizeof expected, "expected");
  int found = 0;
  if (value != value)
    found = 1;
  else if (value == 0)
    found = 2;
  else if (value == (TYPE)__builtin_inf())
    found = 3;
  else if (value + (TYPE)1 == (TYPE)3.5)
    found = 4;
  else if (value < 0)
    found = 5;
  klee_assume(found == expected);
  return 0;
}
