// paths: 1
// complete: yes
// Each misuse of the heap has its own message.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  char *volatile block = malloc(16);
  size_t volatile length = 8;
  switch (klee_int("misuse")) {
  case 0:
    free(block);
    free(block); //~ ptr
    break;
  case 1:
    free(block + 1); //~ ptr
    break;
  case 2:
    if (realloc(block, 4096))
      block[0] = 1; //~ ptr
    break;
  case 3:
    memcpy(block + 1, block, length); //~ ptr
    break;
  case 4:
    memset(block + 9, 0, length); //~ ptr
  }
  return 0;
}
// RUN: %check < stderr
// CHECK-DAG: :14: memory error: double free
// CHECK-DAG: :17: memory error: invalid pointer: free
// CHECK-DAG: :21: memory error: use after free
// CHECK-DAG: :24: memory error: memcpy of overlapping ranges
// CHECK-DAG: :27: memory error: out of bound pointer
