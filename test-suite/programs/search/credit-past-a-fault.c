// klee: --only-output-states-covering-new --fewer-paths=false --disable-solver-stage=byte-sets,ranges,cache,enumeration,guesses --sat-conflict-budget=1
// each-klee: | --search=dfs
// paths: 2
// tests: 3
// complete: yes
// New code gets a test that runs to its end, also if the input that found it faults soon after.
#include <klee/klee.h>

int main(void) {
  unsigned a = klee_int("a"), b = klee_int("b"), dividend;
  if (klee_int("side"))
    dividend = 10;
  else
    dividend = 20;
  return dividend / (a * b >> 20); //~ div
}
