/* Gives a task its inputs under upstream KLEE, which does not know the competition's functions. */
void klee_make_symbolic(void *, unsigned long, const char *), klee_silent_exit(int), klee_assume(unsigned long);

#define INPUT(suffix, type, is_valid)                  \
  type __VERIFIER_nondet_##suffix(void) {              \
    union { type value; unsigned char first; } input;  \
    klee_make_symbolic(&input, sizeof input, #suffix); \
    klee_assume(is_valid);                             \
    return input.value;                                \
  }
#define INTEGER(suffix, type) INPUT(suffix, type, !__builtin_types_compatible_p(type, _Bool) | (input.first <= 1))
#define FLOAT(type) INPUT(type, type, 1)
#include "inputs.h"

void __VERIFIER_assume(int condition) {
  if (!condition) klee_silent_exit(0);
}
