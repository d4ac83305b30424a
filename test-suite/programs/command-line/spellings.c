// complete-runs: 1 of 1
// LLVM's spellings work end to end, and what follows the file is the program's.
// RUN: %clang %s -o a.bc
// RUN: printf '\357\273\277-output-dir out\r\n--use-forked-solver=0 --use-forked-solver' > words
// RUN: echo NAME=value > environment
// RUN: %klee @words -exit-on-error -env-file environment - --help 'two words' < a.bc 2>&1 | %check
// RUN: ktest-tool out/test000001.ktest | grep -F "['-', '--help', 'two words']"
// CHECK: KLEE: NOTE: --use-forked-solver has no effect in this engine
// CHECK-NOT: no effect
// CHECK: KLEE: done: completed paths = 1
#include <klee/klee.h>

int main(int count, char **arguments, char **environment) {
  klee_assert(count == 3 && arguments[1][2] == 'h' && arguments[2][3] == ' ');
  klee_assert(environment[0][0] == 'N' && !environment[1]);
  return 0;
}
