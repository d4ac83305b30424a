// complete-runs: 0 of 1
// The default searcher gets through a keyword that lies behind 3^24 paths.
// RUN: %clang %s -o a.bc
// RUN: klee --max-instructions=3000000 --exit-on-error-type=Assert --write-no-tests a.bc 2>&1 | %check
// CHECK: ASSERTION FAIL
#include <assert.h>
#include <klee/klee.h>

int main(void) {
  char text[24];
  klee_make_symbolic(text, sizeof text, "text");
  int lines = 0, tabs = 0;
  for (int i = 0; i < 24; i++)
    if (text[i] == '\n')
      lines++;
    else if (text[i] == '\t')
      tabs++;
  const char *keyword = "a rather long keyword";
  for (int i = 0; keyword[i]; i++)
    if (text[i] != keyword[i])
      return lines + tabs;
  assert(0);
}
