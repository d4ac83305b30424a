// complete-runs: 1 of 1
// The depth goes up and down with the text, and only 101 open brackets overflow the stack.
// Boolector cannot check the solver's answers here, so this is the plain klee.
// RUN: %status 2 klee %s --only-output-states-covering-new --fail-on=error --confirm 2>&1 | %check
// CHECK: confirmed natively: {{.*}}nesting-depth.c:14: memory error
#include <klee/klee.h>

int main(void) {
  char text[120], stack[100];
  int depth = 0;
  klee_make_symbolic(text, sizeof text, "text");
  for (int at = 0; at < 120; at++) {
    if (text[at] == '(')
      stack[depth++] = 1;
    else if (text[at] == ')' && depth > 0)
      depth--;
  }
}
