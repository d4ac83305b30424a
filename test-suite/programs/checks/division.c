// The most negative integer has no negation, also as a remainder.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=undefined' '%klee ' %s overflow 'integer division overflow' 'cannot be represented'
#include <klee/klee.h>
#include <limits.h>

int main(void) {
  int dividend = klee_int("dividend"), divisor = klee_range(-3, 0, "divisor");
#ifdef CORRECT
  if (dividend == INT_MIN)
    return 0;
#endif
  return dividend % divisor == 1;
}
