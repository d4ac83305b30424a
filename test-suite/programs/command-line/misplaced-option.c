// An option that KLEE lacks does not go to the program unless that is plainly meant.
// RUN: %clang %s -o a.bc
// RUN: for words in --fail-on=error '-fail-on error' 'one --sym-arg 1 --confirm' --compat; do \
// RUN:   %status 1 klee --output-dir=none a.bc $words; done 2>&1 | %check --check-prefix=REFUSED
// RUN: test ! -e none
// REFUSED: put --fail-on=error before a.bc; or, if it is meant for the program, put -- before a.bc
// REFUSED: put -fail-on before a.bc
// REFUSED: put --confirm before a.bc
// REFUSED: put --compat before a.bc
//
// RUN: { klee -- a.bc --fail-on=error; klee a.bc -- --jobs=2; klee --compat a.bc --confirm; \
// RUN:   KLEE_COMPAT=1 klee a.bc --resume; klee a.bc --max-time=1 -j --help; } | %check
// CHECK: [--fail-on=error]
// CHECK-NEXT: [--][--jobs=2]
// CHECK-NEXT: [--confirm]
// CHECK-NEXT: [--resume]
// CHECK-NEXT: [--max-time=1][-j][--help]
//
// RUN: klee --max-instructions=1 --output-dir=run -- a.bc --jobs=2
// RUN: klee --resume run | grep -F '[--jobs=2]'
#include <stdio.h>

int main(int argc, char **argv) {
  for (int index = 1; index < argc; index++) printf("[%s]", argv[index]);
  puts("");
}
