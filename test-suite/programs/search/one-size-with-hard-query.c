// klee: --symbolic-sizes=false --disable-solver-stage=byte-sets,ranges,cache,enumeration,guesses --sat-conflict-budget=1
// each-klee: | --search=dfs
// paths: 1
// partial: 1
// complete: no
// The other sizes end as one path, however hard it is to see that there are any.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  unsigned a = klee_int("a"), b = klee_int("b");
  klee_assume(a * b == 0x12345);
  free(malloc((a + b) % 13 + 1)); //~ model
  return 0;
}
