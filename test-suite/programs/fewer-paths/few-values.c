// klee: --only-output-states-covering-new --debug-validate-solver=false
// status: 2
// One byte has 256 values; following each as a number beats any term.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned char seed;
  klee_make_symbolic(&seed, 1, "seed");
  unsigned long number = 7 * seed + 670617279ul;
  int steps = 0;
  for (; number != 1; steps++) number = number % 2 ? 3 * number + 1 : number / 2;
  if (steps == 319) abort(); //~ abort
}
