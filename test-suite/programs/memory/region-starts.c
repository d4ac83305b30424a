// complete-runs: 5 of 5
// Regions can lie in any order, and a pointer without an origin still finds its object.
// RUN: %clang %s -o a.bc
// RUN: for order in '1 2 3 4' '4 3 2 1' '3 1 2 4' '1 3 2 4' '2 3 1 4'; do set -- $order; \
// RUN: %klee --exit-on-error --kdalloc-constants-start-address=0x$1000000000 \
// RUN:   --kdalloc-globals-start-address=0x$2000000000 --kdalloc-heap-start-address=0x$3000000000 \
// RUN:   --kdalloc-stack-start-address=0x$4000000000 a.bc 2>&1 \
// RUN:   | %check -DCONSTANTS=$1 -DGLOBALS=$2 -DHEAP=$3 -DSTACK=$4; done
// CHECK: Deterministic allocator: heap (start-address=0x[[HEAP]]000000000 size=
// CHECK: region:[[CONSTANTS]]
// CHECK-NEXT: region:[[GLOBALS]]
// CHECK-NEXT: region:[[HEAP]]
// CHECK-NEXT: region:[[STACK]]
// RUN: %status 1 %klee --kdalloc-heap-start-address=0x100000 --kdalloc-stack-start-address=0x100000 \
// RUN:   a.bc 2>&1 | grep 'the stack cannot start at 0x100000'
#include <assert.h>
#include <klee/klee.h>
#include <stdlib.h>

const int constant = 1;
int variable = 2;

static void visit(const int *pointer, int expected) {
  volatile uintptr_t disguised = (uintptr_t)pointer ^ 0x55;
  assert(*(int *)(disguised ^ 0x55) == expected);
  klee_print_expr("region", (uintptr_t)pointer >> 36);
}

int main(void) {
  int *block = malloc(sizeof *block), local = 4;
  *block = 3;
  visit(&constant, 1);
  visit(&variable, 2);
  visit(block, 3);
  visit(&local, 4);
}
