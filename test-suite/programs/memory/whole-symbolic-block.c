// paths: 1
// complete: yes
// Filling, copying or growing all of a block costs the same whatever its size may be.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  size_t size;
  klee_make_symbolic(&size, sizeof size, "size");
  klee_assume((size >= 4) & (size < 1u << 31));
  char *block = malloc(size), *copy = malloc(size), *grown = calloc(size, 1);
  memset(block, 0, size);
  block[1] = 9;
  memcpy(copy, block, size);
  grown[2] = 3;
  grown = realloc(grown, size + 1);
  if (copy[0] != 0 || copy[1] != 9 || copy[3] != 0 || grown[2] != 3 || grown[3] != 0)
    klee_abort();
  klee_assume(size < 1 << 22);
  memset(block, 'x', size);
  if (block[1] != 'x' || block[3] != 'x' || copy[1] != 9)
    klee_abort();
  free(block);
  free(copy);
  free(grown);
}
