// complete: yes
// no-replay: natively the read gives a stale register
// Reading a variadic argument that was not passed is a finding.
#include <stdarg.h>

static int second(int unused, ...) {
  va_list list;
  va_start(list, unused);
  va_arg(list, int);
  return va_arg(list, int); //~ ptr
}

int main(void) { return second(0, 1); }
