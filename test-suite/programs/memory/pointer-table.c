// each-cflags: -DCOUNT=3 | -DCOUNT=40
// complete: yes
// A pointer read at a symbolic index reaches each of its objects, the freed and the null one too.
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int *table[COUNT + 1] = {0};
  for (int i = 0; i < COUNT; i++)
    *(table[i] = malloc(sizeof(int))) = i;
  free(table[1]);
  int index = klee_range(0, COUNT + 1, "index");
  if (*table[index] != index) //~ ptr
    klee_abort();
  return 0;
}
// RUN: %check < stderr
// CHECK-DAG: memory error: use after free
// CHECK-DAG: memory error: null page access
