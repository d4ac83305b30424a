// paths: 4
// complete: no
// Each kind of error is reported on its line, with a stack trace and a path condition.
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>

static const int constant = 1;

static int fail(int kind, int operand) {
  int local[2] = {0};
  int *volatile pointer = local;
  switch (kind) {
  case 0:
    return local[operand]; //~ ptr
  case 1:
    free(pointer); //~ free
    break;
  case 2:
    pointer = (int *)&constant;
    *pointer = 2; //~ read_only
    break;
  case 3:
    assert(operand != 12); //~ assert
    break;
  case 4:
    abort(); //~ abort
  case 5:
    return 100 / operand; //~ div
  case 6:
    return 1u << operand; //~ overshift
  default:
    klee_assume(operand != operand); //~ user
  }
  return 0;
}

int main(void) { return fail(klee_int("kind"), klee_int("operand")); }
// RUN: cat out/*.div.err | %check
// CHECK: Error: divide by zero
// CHECK-NEXT: File: {{.*}}each-kind.c
// CHECK-NEXT: Line: 29
// CHECK-NEXT: assembly.ll line: [[#LINE:]]
// CHECK-NEXT: State:
// CHECK-NEXT: Stack:
// CHECK-NEXT: #0{{0*}}[[#LINE]] in fail(kind=symbolic, operand=symbolic) at {{.*}}each-kind.c:29
// CHECK-NEXT: #1{{[0-9]+}} in main() at {{.*}}each-kind.c:38
// RUN: sed -n "$(sed -n 's/assembly.ll line: //p' out/*.div.err)p" out/assembly.ll | grep sdiv
// RUN: for error in out/*.err; do kleaver "${error%%%%.*}.kquery" | grep INVALID; done
