// klee: --debug-validate-solver=false
// complete: no
// stderr: symbolic value fixed (floating-point query over its budget)
// A query on floats that is too hard falls back to one value, and the summary says so.
#include <klee/klee.h>

int main(void) {
  double value, mixed = 1;
  klee_make_symbolic(&value, sizeof value, "value");
  for (int i = 0; i < 3; i++)
    mixed = mixed * value + 0.1 / (mixed + value);
  if (mixed == 1234.56789)
    return 1;
  return 0;
}
