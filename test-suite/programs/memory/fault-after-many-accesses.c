// each-cflags: -fbuiltin | -fno-builtin
// paths: 1
// complete: yes
// The same instruction that has often reached an object must notice when it no longer may.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

static const int constant[4] = {1, 2, 3, 4};
static int *escaped;

static int get(const int *p, int i) { return p[i]; } //~ ptr
static void put(int *p, int i) { p[i] = i; } //~ read_only

static void visit(int *p, int count) {
  for (int i = 0; i < count; i++) {
    put(p, i);
    if (get(p, i) != i) klee_abort();
  }
}

static void lend(int *sum) {
  int local[300];
  visit(escaped = local, 300);
  *sum += get(local, 0);
}

int main(void) {
  int sum = 0, array[129], *block = malloc(64);
  switch (klee_range(0, 5, "case")) {
  case 0:
    for (int i = 0; i < 4; i++) {
      if (i == 3) sum += get(escaped, 299);
      lend(&sum);
    }
    break;
  case 1:
    visit(array, 129);
    for (int i = 0; i <= 129; i++) sum += get(array, i);
    break;
  case 2:
    visit(block, 16);
    free(block);
    return get(block, 0);
  case 3:
    visit(array, 4);
    for (int i = 0; i < 4; i++) sum += get(constant, i), put(i < 3 ? array : (int *)constant, i);
    break;
  default:
    for (int i = 0; i < 4; i++) {
      visit(array, 129);
      memset(array, 0, sizeof array);
      if (get(array, 128) != 0) klee_abort();
      if (memmove(array + 14, constant, 16) != array + 14 || get(array, 17) != 4) klee_abort();
    }
  }
  free(block);
  return 0;
}
// RUN: %klee --emit-all-errors --output-dir=all program.bc 2>&1 | %check
// CHECK-DAG: use after return
// CHECK-DAG: out of bound pointer
// CHECK-DAG: use after free
