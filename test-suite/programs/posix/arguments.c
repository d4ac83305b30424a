// klee: --posix-runtime
// args: first --sym-arg 2 -sym-args 0 2 1 last --sym-env GREETING 2 --sym-stdin 1 --sym-file-errors
// complete: yes
// Symbolic arguments keep their places, and one test holds the model's objects and the program's.
// RUN: ktest-tool out/$(basename out/*.assert.err .assert.err).ktest | grep name: | %check
// CHECK: 'arg00'
// CHECK-NEXT: 'n_args'
// CHECK-NEXT: 'arg01'
// CHECK-NEXT: 'arg02'
// CHECK-NEXT: 'stdin'
// CHECK-NEXT: 'stdin_stat'
// CHECK-NEXT: 'env00'
// CHECK-NEXT: 'own'
#include "inputs/check.h"
#include <klee/klee.h>
#include <stdio.h>

int main(int argc, char **argv) {
  if (argc < 4 || argc > 6 || strcmp(argv[1], "first") || strcmp(argv[argc - 1], "last") ||
      argv[argc] || strlen(argv[2]) > 2 || !getenv("PATH"))
    klee_abort();
  if (argc == 6 && !strcmp(argv[2], "-x") && argv[4][0] == 'y' && getchar() == '\n' &&
      !strcmp(getenv("GREETING"), "hi") && klee_int("own") == 77)
    assert(!"every kind of input"); //~ assert
}
