// each-klee: | --optimize
// complete: yes
// The optimiser would drop both operations, as nothing uses their results.
#include <klee/klee.h>

int main(void) {
  int operand = klee_range(0, 33, "operand");
  int shifted = 1u << operand; //~ overshift
  int quotient = 1 / operand;  //~ div
  (void)shifted, (void)quotient;
  return 0;
}
