// An index that may reach any block is checked against its own.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=address' '%klee ' %s ptr 'out of bound pointer' 'heap-buffer-overflow'
#include <klee/klee.h>
#include <stdlib.h>

int main(void) {
  char *block = calloc(16, 1), *neighbour = calloc(4096, 1);
  unsigned index = klee_range(0, 1000, "index");
#ifdef CORRECT
  index %= 16;
#endif
  block[index] = 1;
  free(block);
  free(neighbour);
  return 0;
}
