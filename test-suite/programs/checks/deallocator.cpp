// An array of symbolic length is released with the wrong delete.
// RUN: bash %S/inputs/twins.sh '%clangxx ' '%cxx -fsanitize=address' '%klee ' %s free 'delete of a block from new[]' 'alloc-dealloc-mismatch'
#include <klee/klee.h>

int main() {
  char *volatile block = new char[klee_range(1, 9, "length")];
#ifdef CORRECT
  delete[] block;
#else
  delete block;
#endif
}
