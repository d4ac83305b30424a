// each-cflags: -O0 | -O2
// each-clang: 13 | 19 | 22
// paths: 1
// complete: yes
// More variadic arguments of each class than there are registers.
#include <klee/klee.h>
#include <stdarg.h>

struct pair {
  long first, second;
};

__attribute__((noinline)) static long sum(int rounds, ...) {
  va_list list;
  va_start(list, rounds);
  long total = 0;
  while (rounds--) {
    total += va_arg(list, int);
    total += (long)va_arg(list, double);
    total += (long)va_arg(list, double);
    total += (long)va_arg(list, double);
    total += va_arg(list, struct pair).second;
  }
  va_end(list);
  return total;
}

int main(void) {
  int value = klee_int("value");
  struct pair pair = {-1, 100};
  if (sum(3, 1, 2., 3., 4., pair, 5, 6., 7., 8., pair, value, 9., 10., 11., pair) != 366L + value)
    klee_abort();
  return 0;
}
