// A local is used after the end of its block, which it enters more than once.
// RUN: bash %S/inputs/twins.sh '%clang -Xclang -fsanitize-address-use-after-scope' '%cc -fsanitize=address' '%klee ' %s ptr 'use after scope' 'stack-use-after-scope'
#include <klee/klee.h>

int main(void) {
  int outer = 0, *pointer = &outer;
  for (int i = 0; i < 2; i++) {
    int inner = i;
    pointer = &inner;
    outer += *pointer;
  }
#ifdef CORRECT
  pointer = &outer;
#endif
  return klee_int("value") == 3 ? *pointer : 0;
}
