// An assumption that fails before a checkpoint is judged by all paths, also those after it.
// RUN: %clang %s -o a.bc
// RUN: %S/inputs/in-steps.sh %klee --search=dfs a.bc
// RUN: test "$(ls stepped/*.err | wc -l)" = 1
// RUN: grep 'Line: 16' stepped/*.user.err
#include <klee/klee.h>

int main(void) {
  int x = klee_int("x"), count = 0;
  for (int i = 0; i < 3; i++)
    if (klee_int("flag")) count++;
  klee_assume(count == 0);
  // Some paths meet the first; none can meet the second.
  if (x > 5) {
    count++;
    klee_assume(x < 3);
  }
  return count;
}
