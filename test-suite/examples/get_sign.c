/* The first example: one symbolic integer, three paths, three tests. */
#include <klee/klee.h>

int get_sign(int number) {
  if (number == 0) return 0;
  if (number < 0) return -1;
  return 1;
}

int main(void) {
  int number;
  klee_make_symbolic(&number, sizeof number, "number");
  return get_sign(number);
}
