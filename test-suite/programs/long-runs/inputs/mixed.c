// Each path prints a line of its own, and gets there by every kind of fork.
#include <assert.h>
#include <klee/klee.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef FLAGS
#define FLAGS 5
#endif

static int twice(int x) { return 2 * x; }
static int thrice(int x) { return 3 * x; }

int main(void) {
  unsigned char flags[FLAGS];
  klee_make_symbolic(flags, sizeof flags, "flags");
  int kind = klee_int("kind");
  klee_assume(kind >= 0 && kind < 5);

  unsigned taken = 0;
  for (int i = 0; i < FLAGS; i++)
    if (flags[i] > 100) taken |= 1u << i;

  int (*const functions[])(int) = {twice, thrice};
  int result = 0, table[4] = {0};
  switch (kind) {
  case 0:
    result = functions[klee_range(0, 2, "function")](5);
    break;
  case 1: {
    // The last index is out of bounds.
    result = 20 + table[klee_range(0, 5, "index")];
    break;
  }
  case 2: {
    unsigned factor = klee_range(2, 256, "factor"), other = klee_range(2, 256, "other");
    if (factor * other == 251 * 241) result = 30;
    else if (factor * other == 65521) klee_abort();
    else result = 31;
    break;
  }
  case 3: {
    int size = klee_range(1, 9, "size");
    char *block = calloc(size, 1);
    result = 40 + block[size - 1];
    free(block);
    break;
  }
  default:
    assert(taken != 5);
    result = 50;
  }
  printf("path %u %d\n", taken, result);
  return 0;
}
