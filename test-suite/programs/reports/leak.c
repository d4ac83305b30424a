// complete-runs: 2 of 2
// A leak shows the stack of its allocation, which tells the callers of a wrapper apart.
// RUN: %clang %s -o a.bc && %klee --check=leak a.bc 2>&1 | %check
// CHECK:      ^^^^^^ a heap block of 5 bytes
// CHECK:      = stack:
// CHECK-NEXT: allocate at {{.*}}leak.c:19:10
// CHECK-NEXT: lose at {{.*}}leak.c:23:3
// CHECK-NEXT: main at {{.*}}leak.c:30:3
// CHECK:      number = 4294967294
//
// Without debug information an integer's sign is not known.
// RUN: %clang -g0 %s -o bare.bc && %klee --check=leak bare.bc 2>&1 | %check --check-prefix=BARE
// BARE: number = -2 or 4294967294
#include <klee/klee.h>
#include <stdlib.h>

// The wrapper that most libraries have.
static void *allocate(size_t size) {
  return malloc(size);
}

static void lose(void) {
  allocate(5);
}

int main(void) {
  unsigned number;
  klee_make_symbolic(&number, sizeof number, "number");
  klee_assume(number == -2u);
  lose();
  free(allocate(3));
}
