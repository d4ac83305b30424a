// Signed arithmetic overflows; unsigned arithmetic only wraps.
// RUN: bash %S/inputs/twins.sh '%clang ' '%cc -fsanitize=undefined' '%klee --check=signed-overflow' %s overflow 'signed integer overflow' 'signed integer overflow'
#include <klee/klee.h>

int main(void) {
  int value = klee_int("value");
  unsigned wrapped = (unsigned)value * 77u + 4000000000u;
#ifdef CORRECT
  value /= 4;
#endif
  return value * 3 == (int)wrapped;
}
