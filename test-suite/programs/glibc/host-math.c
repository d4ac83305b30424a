// complete: yes
// paths: 2
// each-cflags: -O0 | -O2
// each-klee: | --optimize
// An operand with one value gets the host's result and errno, where musl's code gives others.
#include <errno.h>
#include <klee/klee.h>
#include <math.h>

int main(void) {
  volatile double large = 27;
  if (cbrt(large) != 0x1.8000000000001p+1)
    klee_abort();
  int number = klee_int("number");
  if (number != 2)
    return 0;
  errno = 0;
  if (!isnan(acos(number)) || errno != EDOM)
    klee_abort();
}
