// complete: no
// stderr: symbolic-math.c:10: tanh of a symbolic value may round otherwise than glibc's
// stderr-not: expm1
// The library's own code explores a symbolic operand, and that is one loss.
#include <klee/klee.h>
#include <math.h>

int main(void) {
  double operand = klee_range(1, 3, "operand");
  return tanh(operand) > 1;
}
