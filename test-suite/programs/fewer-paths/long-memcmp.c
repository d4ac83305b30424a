// klee: --only-output-states-covering-new --debug-validate-solver=false
// status: 2
// A query that only assigns bytes.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

static char given[64000], wanted[64000];

int main(void) {
  klee_make_symbolic(given, sizeof given, "given");
  for (int i = 0; i < 64000; i++) wanted[i] = i * 7 + 1;
  if (memcmp(given, wanted, sizeof given) == 0) abort(); //~ abort
}
