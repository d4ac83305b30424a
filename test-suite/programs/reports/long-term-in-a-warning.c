// complete-runs: 0 of 2
// RUN: %clang %s -o a.bc
// RUN: %klee a.bc 2>&1 | %check --check-prefix=BRIEF
// RUN: %klee --explain-findings=false a.bc 2>&1 | %check --check-prefix=WHOLE
// BRIEF: silently concretizing (reason: text of a float) expression ({{.*}} ... to value {{.*}}.c:14)
// WHOLE: silently concretizing (reason: text of a float) expression (
// WHOLE-NOT: ...
// WHOLE: {{^ +.*}} to value {{.*}}.c:14)
#include <klee/klee.h>
#include <stdio.h>

int main(void) {
  char text[32];
  return sprintf(text, "%g", (double)klee_range(1, 100, "number")) > 9;
}
