// complete-runs: 1 of 1
// Each fortified function reports an overflow under its own name, on just the inputs that overflow.
// RUN: %clang -O2 -D_FORTIFY_SOURCE=2 %s -o a.bc
// RUN: %klee a.bc 2>&1 | %check
// CHECK-DAG: memcpy overflow
// CHECK-DAG: strcpy overflow
// CHECK-DAG: sprintf overflow
// CHECK-DAG: read overflow
// CHECK-DAG: completed paths = 4
// RUN: test $(ls klee-last/*.ptr.err | wc -l) = 4
#include <klee/klee.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  static const char *volatile letters = "abcdefgh";
  char buffer[4] = "";
  int size = klee_range(4, 6, "size");
  switch (klee_range(0, 4, "function")) {
  case 0:
    memcpy(buffer, letters, size);
    break;
  case 1:
    strcpy(buffer, letters + 9 - size);
    break;
  case 2:
    sprintf(buffer, "%d", 995 + size);
    break;
  case 3:
    return __read_chk(-1, buffer, size, sizeof buffer);
  }
  return buffer[1];
}
