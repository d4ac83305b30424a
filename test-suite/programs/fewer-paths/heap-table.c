// klee: --only-output-states-covering-new --debug-validate-solver=false
// status: 2
// A large table on the heap, read at a symbolic index.
#include <klee/klee.h>
#include <stdlib.h>
int main(void) {
  enum { N = 200000 };
  long *t = malloc(N * sizeof *t);
  for (long i = 0; i < N; i++) t[i] = i * i;
  unsigned i = klee_range(0, N, "i");
  if (t[i] == 123456L * 123456) abort(); //~ abort
  free(t);
}
