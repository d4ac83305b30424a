// paths: 2
// complete: yes
// Filling the rest of a large block takes neither a term for each byte nor a path for each size.
#include <klee/klee.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  size_t size;
  klee_make_symbolic(&size, sizeof size, "size");
  klee_assume(size >= 100 & size < 1u << 30);
  char *block = malloc(size);
  block[2] = 'k';
  memset(block + 3, 'x', size - 3);
  if (block[2] != 'k' || block[3] != 'x' || block[99] != 'x') klee_abort();
  if (size > 50000000 && block[50000000] != 'x') klee_abort();
  free(block);
  return 0;
}
