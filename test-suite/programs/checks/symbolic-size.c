// Blocks and arrays of symbolic size, one of which is an element short.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=address' '%klee ' %s ptr 'out of bound pointer' 'buffer-overflow'
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  int count = klee_range(1, 50, "count");
  int *block = calloc(count, sizeof *block), array[count];
  block[count - 1] = array[count - 1] = 7;
  block = realloc(block, (count + 1) * sizeof *block);
  block[count] = 8;
  if (block[count - 1] != 7 || (count > 1 && block[0] != 0))
    klee_abort();
#ifndef CORRECT
  if (count == 33)
    array[33] = 1;
#endif
  free(block);
  return 0;
}
