// The result of malloc is used unchecked. The native build has a malloc that fails.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=address -Dmalloc=fail' '%klee --malloc-may-fail' %s ptr 'null page access' 'SEGV'
#include <stdlib.h>

void *fail(size_t size) { return NULL; }

int main(void) {
  int *block = malloc(sizeof *block);
#ifdef CORRECT
  if (!block)
    return 1;
#endif
  *block = 1;
  free(block);
  return 0;
}
