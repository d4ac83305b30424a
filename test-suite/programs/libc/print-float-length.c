// paths: 1
// complete: no
// stderr: concretizing (reason: text of a float)
// Using the length of a symbolic float's text fixes the float, and the summary says so.
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  double real;
  klee_make_symbolic(&real, sizeof real, "real");
  return printf("%g\n", real) > 4;
}
